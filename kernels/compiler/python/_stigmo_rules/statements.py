"""Translates the statements of one function."""

import ast
import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import assignments, expressions
from .context import Context, Instance, Program, Scope, Variable
from .cpp import Line, block, indent
from .datatypes import BOOL, NONE, UNSET, Neighbor, Type, is_mutable, is_storable, join
from .iteration import iterate
from .operators import negation
from .source import Refusal
from .values import NONE_VALUE, UNSET_VALUE, Mistake, Value, convert

_MAX_PASSES = 100
_SHARED = "all agents act at once, so they cannot share a variable; use the state, or a stigmo.Counter"
_IMPORT = "a rule cannot import; move this line to the top of the file"
_ADVICE: dict[type[ast.AST], str] = {
    ast.Global: _SHARED,
    ast.Nonlocal: _SHARED,
    ast.Import: _IMPORT,
    ast.ImportFrom: _IMPORT,
    ast.FunctionDef: "a rule cannot define a function inside another; make it a method, or move it outside",
    ast.ClassDef: "a rule cannot define a class inside a function; move it outside",
    ast.Try: "a rule cannot catch errors; test for the case with if",
    ast.With: "a rule cannot use `with`; it has no files or other resources",
    ast.Match: "a rule cannot use `match`; write if and elif",
    ast.Delete: "a rule cannot use `del`; to remove the agent, call me.die()",
}

MAX_UNROLLED_COPIES = 16


@dataclass
class _Frame:
    """A function or a lambda. Its result is a variable that every `return` assigns to."""

    result: Variable
    breaks: list[list[Scope]] = field(default_factory=list)
    """For each loop around this point, the scopes at its `break`s."""


class FunctionTranslator(Context):
    def __init__(self, program: Program, instance: Instance) -> None:
        super().__init__(program, instance)
        self._results: dict[ast.AST, Variable] = {}
        self._frame = _Frame(Variable(""))
        self._is_reachable = True
        self._outliving: dict[Variable, ast.stmt] = {}
        """What this pass finds for `declared_before`."""

    def translate(self, names: list[str], result: Variable) -> None:
        """Fills in the instance's body and result."""
        node = self.instance.node
        body: list[ast.stmt] = (
            [ast.copy_location(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
        )
        self._results[node] = result
        for _ in range(_MAX_PASSES):
            self.start_pass()
            self.instance.body = self._body(
                node, body, dict(zip(names, self.instance.parameters, strict=True))
            )
            self.instance.result = NONE if result.type == UNSET else result.type
            if not self.has_changed and self._outliving == self.declared_before:
                break
            self.declared_before, self._outliving = self._outliving, {}
        else:
            self.place.refuse("the types of this function's variables do not settle; annotate them")
        if self.refusal:
            raise self.refusal

    def value(self, node: ast.expr) -> Value:
        effects = self.effects
        with self.at(node):
            value = expressions.translate(self, node)
        return replace(value, has_effects=True, is_stable=False) if self.effects != effects else value

    def condition(self, node: ast.expr) -> Value:
        with self.at(node):
            return expressions.condition(self, node)

    def inline(self, key: ast.AST, body: list[ast.stmt], parameters: Scope) -> tuple[str, Type]:
        result = self._results.setdefault(key, Variable(""))
        users = {name: variable for name, variable in self.scope.items() if name[0] != "$"}
        lines = self._body(key, body, users | parameters)
        return block("\n".join(line.text for line in lines)), result.type

    def change(self, value: Value) -> None:
        effects = self.effects
        super().change(value)
        # The list that a comprehension fills cannot be seen from outside it.
        if any(
            name[0] == "$" and each.storage is value.storage
            for name, each in self.scope.items()
            if not each.is_reference
        ):
            self.effects = effects

    def _body(self, key: ast.AST, body: list[ast.stmt], scope: Scope) -> list[Line]:
        outer = self.scope, self.lines, self._frame
        self.scope, self.lines, self._frame = scope, [], _Frame(self._results[key])
        self._statements(body)
        if self._is_reachable:
            with self.at(body[-1]):
                self._attempt(lambda: self._return(NONE_VALUE, is_implied=True))
        lines = self.lines
        (self.scope, self.lines, self._frame), self._is_reachable = outer, True
        return lines

    def _attempt(self, work: Callable[[], object]) -> None:
        """A refusal may be due to a type that a later line widens, so the pass goes on after it."""
        try:
            with self.at(ast.Pass()):
                work()
        except Refusal as refusal:
            self.refusal = self.refusal or refusal

    def _statements(self, body: list[ast.stmt]) -> None:
        for node in body:
            if not self._is_reachable:
                break
            with self.at(node):
                for variable, statement in self.declared_before.items():
                    if statement is node and assignments.declaration(variable):
                        self.emit(assignments.declaration(variable) + "{};")
                self._attempt(functools.partial(self._statement, node))

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr():
                value = self.value(node.value)
                if not value.has_effects and not isinstance(node.value, ast.Call):
                    raise Mistake("this line has no effect; assign its value with =")
                self.emit(value.code + ";")
            case ast.Assign():
                value = self.value(node.value)
                if len(node.targets) > 1 and value.constant is None:
                    if is_mutable(value.type):
                        raise Mistake(f"a rule cannot keep {value.type} under two names; assign each apart")
                    declaration, value = self.bound(replace(value, is_stable=not value.code, parts=None))
                    self.emit(declaration)
                for target in node.targets:
                    assignments.assign(self, target, value)
            case ast.AnnAssign():
                assignments.annotate(self, node)
            case ast.AugAssign():
                assignments.augment(self, node)
            case ast.If():
                self._if(node)
            case ast.While() | ast.For() if node.orelse:
                raise Mistake("a loop in a rule cannot have `else`; set a flag before the break, and test it")
            case ast.While():
                self._while(node)
            case ast.For():
                self._for(node)
            case ast.Break() | ast.Continue():
                if isinstance(node, ast.Break):
                    self._frame.breaks[-1].append(dict(self.scope))
                self.emit("break;" if isinstance(node, ast.Break) else "continue;")
                self._is_reachable = False
            case ast.Return():
                try:
                    self._return(self.value(node.value) if node.value else NONE_VALUE)
                finally:
                    self._is_reachable = False
            case ast.Raise():
                self._raise()
                self._is_reachable = False
            case ast.Assert():
                self.emit(f"if ({negation(self.condition(node.test)).code}) {{")
                self._nested(self._raise)
                self.emit("}")
            case _:
                raise Mistake(_ADVICE.get(type(node), "a rule cannot use this statement"))

    def _raise(self) -> None:
        self.emit(f"py::raise({self.observer()});")
        self._return(UNSET_VALUE)

    def _return(self, value: Value, is_implied: bool = False) -> None:
        result = self._frame.result
        if not is_storable(value.type) or value.type is self.program.env:
            raise Mistake(f"a function in a rule cannot return {value.type}; return a number or a neighbor")
        if is_mutable(value.type) and value.storage and value.storage.is_parameter and not value.read_only:
            raise Mistake(f"a function cannot return {value.type} that lies outside it; return a copy")
        if result.is_annotated and value.type != UNSET:
            value = self.fit(value, result.type, "the result")
        elif not join(result.type, value.type):
            if is_implied:
                raise Mistake(
                    f"the function returns {result.type} elsewhere, but can end here without return"
                )
            raise Mistake(
                f"the function returns {result.type} elsewhere, and {value.type} here; keep to one type"
            )
        else:
            assignments.widen(self, result, "the result", value.type)
        code = convert(value, result.type).code
        if code or not is_implied:
            self.emit(f"return {code};" if code else "return;")

    def _nested(self, work: Callable[[], object]) -> Scope | None:
        """Emits an indented block. Returns the scope at its end, or None if that cannot be reached."""
        scope, lines = self.scope, self.lines
        self.scope, self.lines = dict(scope), []
        self._attempt(work)
        end = self.scope if self._is_reachable else None
        lines += indent(self.lines)
        self.scope, self.lines, self._is_reachable = scope, lines, True
        return end

    def _test(self, node: ast.expr) -> Value:
        truths = [Value("false", BOOL)]
        self._attempt(lambda: truths.append(self.condition(node)))
        return truths[-1]

    def _if(self, node: ast.If) -> None:
        rest: list[ast.stmt] = [node]
        ends, opening = [], "if"
        while len(rest) == 1 and isinstance(branch := rest[0], ast.If):
            with self.at(branch):
                truth = self._test(branch.test)
                if truth.constant is None:
                    self.emit(f"{opening} ({truth.code}) {{")
                    ends.append(self._nested(functools.partial(self._statements, branch.body)))
                    opening = "} else if"
            rest = branch.body if truth.constant else branch.orelse
        if rest:
            self.lines.append(Line("} else {" if ends else "{"))
        if rest or ends:
            ends.append(self._nested(lambda: self._statements(rest)))
            self.lines.append(Line("}"))
            self._merge(node, ends)

    def _while(self, node: ast.While) -> None:
        truth = self._test(node.test)
        self.emit(f"while ({truth.code}) {{")
        self.instance.has_rolled_loop = True
        breaks = self._loop(lambda: self._statements(node.body))
        if truth.constant:
            self._merge(node, [*breaks])

    def _for(self, node: ast.For) -> None:
        iteration = iterate(self, node.iter)
        target = node.target
        is_new = isinstance(target, ast.Name) and (target.id not in self.scope or target in self.fresh_names)
        is_direct = is_new and not iteration.item
        name = "$other" if isinstance(iteration.element, Neighbor) else "$k"
        if isinstance(target, ast.Name) and is_direct:
            name = target.id
        element = self.variable(target if is_direct else node, name)
        assignments.widen(self, element, name, iteration.element)
        first_line = len(self.lines)
        self.emit(f"for ({assignments.declaration(element)} : {iteration.code}) {{")

        def body() -> None:
            if is_direct:
                self.scope[name] = element
            else:
                item = iteration.item(element.value()) if iteration.item else element.value()
                assignments.assign(self, target, item, may_alias=True)
            self._statements(node.body)

        instance = self.instance
        earlier_copies, earlier_callees = instance.own_copies, len(instance.callees)
        instance.own_copies = 1
        self._loop(body)
        copies = max([instance.own_copies, *(each.copies for each in instance.callees[earlier_callees:])])
        # A rule can run in SIMD lanes only if all its loops are unrolled.
        if iteration.length and iteration.length * copies <= MAX_UNROLLED_COPIES:
            copies *= iteration.length
            line = self.lines[first_line]
            self.lines[first_line] = Line(f"STIGMO_UNROLLED_IN_LANES {line.text}", line.place)
        else:
            instance.has_rolled_loop = True
        instance.own_copies = max(earlier_copies, copies)

    def _loop(self, body: Callable[[], object]) -> list[Scope]:
        self._frame.breaks.append([])
        self._nested(body)
        self.lines.append(Line("}"))
        return self._frame.breaks.pop()

    def _merge(self, node: ast.stmt, ends: list[Scope | None]) -> None:
        """Goes on after a statement. A variable that has got a value on every path through it lives on."""
        reached = [end for end in ends if end is not None]
        self._is_reachable = bool(reached)
        for name in [name for name in (reached or [{}])[0] if name not in self.scope]:
            variables = list(dict.fromkeys(end[name] for end in reached if name in end))
            type_: Type | None = UNSET
            for variable in variables:
                type_ = type_ and join(type_, variable.type)
            is_plain = type_ and is_storable(type_) and not any(each.is_reference for each in variables)
            if not all(name in end for end in reached) or not type_ or not is_plain:
                continue
            first = variables[0]
            for other in variables[1:]:
                other.merged_into, self.has_changed = first, True
            assignments.widen(self, first, name, type_)
            self._outliving[first] = node
            self.scope[name] = first
