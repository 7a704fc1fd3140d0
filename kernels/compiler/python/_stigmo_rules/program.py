"""Translates a rule: its class, and all the functions that `start`, `step` and `settle` reach."""

import inspect
import numbers
from dataclasses import dataclass
from types import FunctionType
from typing import TypeGuard

from . import interface
from .context import Instance, fingerprint_of
from .cpp import Line, float_literal, join_lines
from .datatypes import (
    BOOL,
    FLOAT,
    NONE,
    NONE_ITEM,
    Me,
    Record,
    Reference,
    Type,
    is_number,
    is_whole,
)
from .declaration import Declaration, declaration_of
from .header import write_header
from .instances import Instances
from .records import place_of_rule
from .source import Place, Refusal, place_in_class
from .values import Mistake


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
    _refuse_items_without_type(lines)
    place = str(program.rule.place)
    return Translation(join_lines(lines, has_marks), rule.__name__, place, fingerprint_of(program.inputs))


def _refuse_items_without_type(lines: list[Line]) -> None:
    """Only the finished code shows them, since any later line or pass may give such an item a neighbor."""
    wrong = [(line.text, line.place) for line in lines if line.place and NONE_ITEM in line.text]
    # The line that makes the value is preferred to a declaration that was moved before an `if`.
    for _, place in sorted(wrong, key=lambda each: ">{" not in each[0]):
        place.refuse(
            "an item of a list or a tuple can be None only if this function also puts a neighbor there; "
            "for a number, use a flag or math.inf"
        )


def _takes(function: object, count: int) -> TypeGuard[FunctionType]:
    """Whether it is a plain function with so many positional parameters, and no others."""
    if not isinstance(function, FunctionType):
        return False
    parameters = inspect.signature(function, follow_wrapped=False).parameters
    return len(parameters) == function.__code__.co_argcount == count


class _RuleTranslator(Instances):
    def __init__(self, rule: type, declaration: Declaration) -> None:
        super().__init__(rule)
        self._declaration = declaration
        self.roots: dict[str, Instance] = {}
        self.inputs: set[str] = set()
        """The code and the constants that the rule depends on."""
        self._check_members()
        self._translate_phases()
        if "settle" not in self.roots:
            self._require_settle()
        self.clauses = self._clauses()
        self.inputs |= {f"{name} calls {root.fingerprint}" for name, root in self.roots.items()}
        for index, record in enumerate([self.env, *self.records.by_class.values()]):
            members = [(name, member.initial) for name, member in record.members.items()]
            self.inputs.add(f"{index} {record.cls.__name__} {members}")  # classes may share a name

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
        for name, value in inspect.getmembers(self.env.cls, lambda each: type(each) in (bool, int, float)):
            if name not in self.env.members and name[0].islower():  # a name in capitals is a constant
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
            if not _takes(function, 3):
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
        is_distance = keyword != "claims"
        if not _takes(given, 1):
            example = "2, or lambda env: env.sight" if is_distance else "lambda env: env.exclusive"
            place.refuse(f"write {keyword}={example}")
        instance = self.roots[keyword] = self._root(given, [self.env], None, place, keyword)
        if not (is_number if is_distance else is_whole)(instance.result):
            place.refuse(f"{keyword} must give {FLOAT if is_distance else BOOL}, not {instance.result}")
        return f"{keyword}(rules::{instance.placeholder}({'nullptr, ' * instance.needs_observer}*this))"

    def _clauses(self) -> list[str]:
        """All but `state` and `env`. Those for contests follow from the calls that the rule makes."""
        declaration, clauses = self._declaration, []
        for keyword, given in (("reach", declaration.reach or None), ("max_move", declaration.max_move)):
            if isinstance(given, numbers.Real):
                clauses.append(f"{keyword}({float_literal(float(given))})")
                self.inputs.add(f"{keyword} = {float(given)}")
            elif given is not None:
                clauses.append(self._of_env(keyword, given))
        self.inputs.add(f"births = {declaration.births}")
        if declaration.claims is not None:
            clauses.append(self._of_env("claims", declaration.claims))
        elif "claims" in self.clause_calls:
            clauses.append("claims()")
        if declaration.births or "births" in self.clause_calls:
            clauses.append("births()")
        if "jumps" in self.clause_calls:
            clauses.append("jumps()")
        for method, names in self.targets.items():
            if names:
                clauses.append(
                    f"{method}s({', '.join(self.env.members[name].name for name in sorted(names))})"
                )
        return clauses

    def _require_settle(self) -> None:
        """Refuses a rule that takes part in contests, at the first line that shows it."""
        members = self.env.members.values()
        places = [each.place for each in members if getattr(each.type, "cls", None) is interface.StockRef]
        places += [self.clause_calls[name] for name in ("claims", "captures") if name in self.clause_calls]
        if places or self._declaration.claims:
            [*places, self.rule.place][0].refuse(
                "an agent learns the outcome of a contest later; add `def settle(self, me, env):`"
            )
