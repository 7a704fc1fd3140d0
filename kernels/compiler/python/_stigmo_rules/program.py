"""Translates a rule: its class, and all the functions that `start`, `step` and `settle` reach."""

import ast
import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType

from . import interface
from .assignments import annotated_type
from .context import Instance, Program, Variable
from .cpp import float_literal, join_lines
from .datatypes import (
    BOOL,
    FLOAT,
    NONE,
    Int,
    Me,
    Record,
    Reference,
    Type,
    is_mutable,
    is_number,
    is_whole,
    join,
)
from .declaration import Declaration, declaration_of
from .header import write_header
from .members import ENV_IS_SHARED
from .records import place_of_rule
from .source import Place, Refusal, find_function, place_in_class
from .statements import FunctionTranslator
from .values import Mistake, Storage

_MAX_DEPTH = 24


@dataclass(frozen=True)
class Translation:
    text: str
    """A header for Rule::from_text."""
    name: str
    place: str
    """Of the class, for messages."""
    fingerprint: int
    """Of the rule's Python code and constants. It stays the same when the translator changes."""


def translate(rule: type, has_marks: bool = True) -> Translation:
    """Raises Refusal."""
    declaration = declaration_of(rule)
    if not declaration:
        raise Refusal(f"{rule.__name__} is no rule; put @stigmo.agent or @stigmo.cell_rule above its class")
    try:
        program = _RuleTranslator(rule, declaration)
    except RecursionError:
        place_of_rule(rule).refuse("an expression in this rule is nested too deeply; split it over lines")
    lines = write_header(program, program.roots, program.clauses, declaration.is_cell_rule)
    digest = hashlib.sha256("\0".join(sorted(program.inputs)).encode(errors="replace")).digest()
    place = str(program.rule.place)
    return Translation(join_lines(lines, has_marks), rule.__name__, place, int.from_bytes(digest[:8], "big"))


class _RuleTranslator(Program):
    def __init__(self, rule: type, declaration: Declaration) -> None:
        super().__init__()
        self._instances: dict[tuple[object, ...], Instance] = {}
        self._count = 0
        self._declaration = declaration
        self.rule = self.records.of(rule, place_of_rule(rule))
        self.env = self.records.env_of(self.rule)
        self.roots: dict[str, Instance] = {}
        self._check_members()
        self._translate_phases()
        self.clauses = self._clauses()
        for record in [self.env, *self.records.by_class.values()]:
            members = [(name, member.initial) for name, member in record.members.items()]
            self.inputs.add(f"{record.cls.__name__} {members}")

    def instance(
        self, function: FunctionType, types: Sequence[Type], owner: Record | None, keyword: str = ""
    ) -> Instance:
        key = (function, owner, *types)
        if instance := self._instances.get(key):
            return instance if instance.is_finished else self._recursive(instance)
        if sum(not each.is_finished for each in self._instances.values()) >= _MAX_DEPTH:
            raise Mistake(f"calls in a rule go at most {_MAX_DEPTH} deep; write a loop")
        node, source = find_function(function, keyword)
        self._count += 1
        instance = self._instances[key] = Instance(function, node, source, owner, self._count)
        self.inputs.add("\n".join(source.lines[node.lineno - 1 : node.end_lineno]))
        try:
            self._translate(instance, types)
        except (Refusal, Mistake):
            # Those that call back into it have assumed that it will exist.
            self._instances = {
                k: each for k, each in self._instances.items() if each.number < instance.number
            }
            raise
        instance.is_finished = True
        return instance

    def _translate(self, instance: Instance, types: Sequence[Type]) -> None:
        translator = FunctionTranslator(self, instance)
        node = instance.node
        arguments = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        for argument, type_ in zip(arguments, types, strict=True):
            variable = translator.variable(argument, argument.arg)
            variable.type, variable.storage = type_, Storage(is_parameter=True)
            variable.is_reference = is_mutable(type_)
            variable.read_only = ENV_IS_SHARED if type_ is self.env else ""
            wanted = annotated_type(argument.annotation)
            if wanted and wanted != NONE and join(type_, wanted) != wanted:
                raise Mistake(
                    f"the {argument.arg} of {instance.function.__name__} must be {wanted}, not {type_}"
                )
            if wanted == FLOAT:
                variable.type = FLOAT
            instance.parameters.append(variable)
        if instance.owner:
            instance.parameters[0].name = "(*this)"
        returned = annotated_type(node.returns) if isinstance(node, ast.FunctionDef) else None
        result = Variable("", returned, is_annotated=True) if returned else Variable("")
        instance.result = result.type
        translator.translate([argument.arg for argument in arguments], result)

    @staticmethod
    def _recursive(instance: Instance) -> Instance:
        """Its effects are not all known yet, so it is taken to have any."""
        if not (isinstance(instance.node, ast.FunctionDef) and annotated_type(instance.node.returns)):
            name = instance.function.__name__
            raise Mistake(f"{name} calls itself, so it needs -> float, -> int, -> bool or -> None")
        instance.is_recursive = True
        instance.needs_observer = not any(isinstance(each.type, Me) for each in instance.parameters)
        for parameter in instance.parameters:
            if (isinstance(parameter.type, Me) or is_mutable(parameter.type)) and not parameter.read_only:
                parameter.storage.is_changed = True
        return instance

    def _check_members(self) -> None:
        is_cell_rule = self._declaration.is_cell_rule
        for name, member in self.rule.members.items():
            if is_cell_rule:
                member.place.refuse(
                    "a cell rule has no state; keep it in a field, or parameters in class Env"
                )
            if name in ("id", "x", "y"):
                member.place.refuse(f"every agent has its {name} already, as me.{name}(); remove this member")
        for member in self.env.members.values():
            only_agents = (interface.StockRef, interface.ExchangeRef, interface.OffspringRef)
            if is_cell_rule and isinstance(member.type, Reference) and member.type.cls in only_agents:
                member.place.refuse(f"only an agent can have {member.type}; a cell sets a stigmo.FieldRef")
        for name, value in inspect.getmembers(self.env.cls):
            if (
                name not in self.env.members
                and name[0] != "_"
                and not name.isupper()
                and type(value) in (bool, int, float)
            ):
                place_in_class(self.env.cls, name, self.env.place).refuse(
                    f"a parameter needs a type; write `{name}: {type(value).__name__} = {value}`"
                )

    def _translate_phases(self) -> None:
        cls, is_cell_rule = self.rule.cls, self._declaration.is_cell_rule
        for name in ("start", "step", "settle"):
            function = inspect.getattr_static(cls, name, None)
            place = place_in_class(cls, name, self.rule.place)
            if function is None and name != "step" and name not in self.rule.members:
                continue
            is_plain = isinstance(function, FunctionType) and not function.__code__.co_flags & 0xC
            if not is_plain or len(inspect.signature(function, follow_wrapped=False).parameters) != 3:
                place.refuse(f"write `def {name}(self, me, env):` in the class, with no decorator")
            if name == "settle" and is_cell_rule:
                place.refuse("a cell rule has no contests to settle; move this into step")
            me = Me(interface.CellSelf if is_cell_rule else interface.Self)
            self.roots[name] = self._root(function, [self.rule, me, self.env], self.rule, place)
            if self.roots[name].result != NONE:
                place.refuse(f"nothing uses the result of {name}; return no value")
        if "start" not in self.roots and callable(getattr(cls, "setup", None)):
            place_in_class(cls, "setup", self.rule.place).refuse("nothing calls setup; name it start")

    def _root(
        self, function: FunctionType, types: list[Type], owner: Record | None, place: Place, keyword: str = ""
    ) -> Instance:
        try:
            return self.instance(function, types, owner, keyword)
        except Mistake as mistake:
            place.refuse(str(mistake))

    def _of_env(self, keyword: str, given: object) -> str:
        """The code of a clause that is a function of the Env."""
        place = Place(self.rule.place.source, self._declaration.line)
        if not isinstance(given, FunctionType) or len(inspect.signature(given).parameters) != 1:
            example = "2, or lambda env: env.sight" if keyword == "reach" else "lambda env: env.exclusive"
            place.refuse(f"write {keyword}={example}")
        instance = self.roots[keyword] = self._root(given, [self.env], None, place, keyword)
        if not (is_number if keyword == "reach" else is_whole)(instance.result):
            place.refuse(
                f"{keyword} must give {FLOAT if keyword == 'reach' else BOOL}, not {instance.result}"
            )
        return f"{keyword}(rules::{instance.placeholder}({'nullptr, ' * instance.needs_observer}*this))"

    def _clauses(self) -> list[str]:
        """All but `state` and `env`. Those for contests follow from the calls that the rule makes."""
        declaration, clauses = self._declaration, []
        reach = (
            self.records.constant(declaration.reach, self.rule.place)
            if not isinstance(declaration.reach, list | tuple)
            else None
        )
        if reach is None or reach.constant is None:
            clauses.append(self._of_env("reach", declaration.reach))
        elif reach.constant != 0:
            clauses.append(
                f"reach({reach.code if isinstance(reach.type, Int) else float_literal(reach.constant)})"
            )
        self.inputs.add(f"{reach and reach.constant} {declaration.births}")
        if declaration.claims is not None:
            clauses.append(self._of_env("claims", declaration.claims))
        elif "claims" in self.contests:
            clauses.append("claims()")
        if declaration.births or "births" in self.contests:
            clauses.append("births()")
        if "jumps" in self.contests:
            clauses.append("jumps()")
        for method, names in self.targets.items():
            if names:
                clauses.append(
                    f"{method}s({', '.join(self.env.members[name].name for name in sorted(names))})"
                )
        if "settle" not in self.roots:
            stocks = [
                m.place
                for m in self.env.members.values()
                if getattr(m.type, "cls", None) is interface.StockRef
            ]
            asked = [self.contests[name] for name in ("claims", "captures") if name in self.contests]
            for place in stocks + asked + [self.rule.place] * (declaration.claims is not None):
                place.refuse(
                    "an agent learns the outcome of a contest later; add `def settle(self, me, env):`"
                )
        return clauses
