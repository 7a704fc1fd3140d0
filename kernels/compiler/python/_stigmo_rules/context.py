"""What the translation of one function knows at each point: its variables, its effects and its output."""

import ast
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

from .cpp import Line, block, identifier, unique
from .datatypes import (
    BOOL,
    FLOAT,
    INT32,
    NONE,
    UNSET,
    Int,
    List,
    Me,
    Neighbor,
    Record,
    Reference,
    Search,
    Static,
    Tuple,
    Type,
    is_mutable,
    is_number,
    items_of,
    join,
)
from .records import Records, place_of_rule
from .source import FunctionNode, Place, Refusal, Source
from .values import Mistake, Precedence, Storage, Value, aggregate, all_items, call, convert, data_of, item_of


@dataclass(eq=False)
class Variable:
    name: str
    """In C++."""
    type: Type = UNSET
    storage: Storage = field(default_factory=Storage)
    read_only: str = ""
    is_annotated: bool = False
    is_reference: bool = False
    """The variable is a C++ reference, as a parameter or the variable of a loop may be."""
    merged_into: "Variable | None" = None

    def value(self) -> Value:
        if self.type in (NONE, UNSET) or isinstance(self.type, Static):
            return Value("", self.type, is_stable=True)
        return Value(self.name, self.type, storage=self.storage, read_only=self.read_only, is_stable=True)


Scope = dict[str, Variable]
Keywords = dict[str, Value]


def fingerprint_of(inputs: Iterable[str]) -> int:
    digest = hashlib.sha256("\0".join(sorted(inputs)).encode(errors="replace")).digest()
    return int.from_bytes(digest[:8], "big")


@dataclass(eq=False)
class Instance:
    """A function of the user's, translated for one list of argument types."""

    function: FunctionType
    node: FunctionNode
    source: Source
    owner: Record | None
    """The class of `self`, for a method."""
    number: int
    parameters: list[Variable] = field(default_factory=list)
    result: Type = UNSET
    body: list[Line] = field(default_factory=list)
    callees: list["Instance"] = field(default_factory=list)
    inputs: set[str] = field(default_factory=set)
    """The constants that it reads and the fingerprints of its callees, each with its position in the code."""
    is_finished: bool = False
    is_recursive: bool = False
    needs_observer: bool = False
    """The function has no `me` to report a failed check to, so its callers pass theirs."""
    own_copies: int = 1
    """The most copies of one statement that the unrolling of its own loops makes."""
    has_rolled_loop: bool = False
    """One of its own loops is not unrolled."""

    @property
    def copies(self) -> int:
        """The same, with the loops of its callees."""
        return max([self.own_copies, *(each.copies for each in self.callees if not each.is_recursive)])

    @property
    def placeholder(self) -> str:
        """Stands for the function's C++ name, which is chosen once all used instances are known."""
        return f"\0{self.number}\0"

    @property
    def fingerprint(self) -> int:
        """Of its code and its inputs. A recursive call, which finds it unfinished, gets only the code."""
        code = "\n".join(self.source.lines[self.node.lineno - 1 : self.node.end_lineno])
        return fingerprint_of([code, *(self.inputs if self.is_finished else ())])


class Program(ABC):
    """What all functions of one rule share."""

    def __init__(self, rule: type) -> None:
        self.records = Records()
        self.rule = self.records.of(rule, place_of_rule(rule))
        self.env = self.records.env_of(self.rule)
        self.clause_calls: dict[str, Place] = {}
        """For each clause, such as `claims`, the first call that needs it."""
        self.targets: dict[str, set[str]] = {"capture": set(), "send": set()}
        """The PopulationRefs whose agents the rule captures, and sends to."""

    @abstractmethod
    def instance(
        self, function: FunctionType, types: Sequence[Type], owner: Record | None, keyword: str = ""
    ) -> Instance: ...


class Context(ABC):
    """A function is translated again and again, until the types of its variables no longer change."""

    def __init__(self, program: Program, instance: Instance) -> None:
        self.program = program
        self.instance = instance
        self.place = Place(instance.source, instance.node.lineno)
        self._node: ast.AST = instance.node
        """The innermost node of the user's that is being translated."""
        self.scope: Scope = {}
        """The variables that surely have a value here."""
        self.lines: list[Line] = []
        self.effects = 0
        """Counts the calls and assignments so far that change something."""
        self.has_changed = False
        self.refusal: Refusal | None = None
        """The first error of this pass. A wider type may cure it, so only the last pass raises it."""
        self.variables: dict[ast.AST, Variable] = {}
        self.declared_before: dict[Variable, ast.stmt] = {}
        """The variables that get their first value inside an `if` or a loop, and live on after it."""
        self.fresh_names: set[ast.AST] = set()
        """The targets that make a new variable even if there is one of that name, as in a comprehension."""
        self.rewritten: dict[ast.AST, list[ast.stmt]] = {}
        names = (getattr(node, "id", None) or getattr(node, "arg", None) for node in ast.walk(instance.node))
        self._taken_names = {identifier(name) for name in names if name}
        self._python_names: dict[str, str] = {}
        self._temporaries: set[str] = set()

    @abstractmethod
    def value(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def condition(self, node: ast.expr) -> Value:
        """The truth of an expression."""

    @abstractmethod
    def inline(self, key: ast.AST, body: list[ast.stmt], parameters: Scope) -> tuple[str, Type]:
        """Translates statements as the body of a C++ lambda, and returns its code and its result's type."""

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        outer = self.place, self._node
        if hasattr(node, "lineno"):
            self.place, self._node = Place(self.instance.source, node.lineno), node
        try:
            yield
        except Mistake as mistake:
            self.place.refuse(str(mistake))
        finally:
            self.place, self._node = outer

    def emit(self, text: str) -> None:
        self.lines += [Line(line, self.place) for line in text.splitlines()]

    def start_pass(self) -> None:
        self.has_changed, self.refusal, self.lines, self._temporaries = False, None, [], set()
        self.instance.callees, self.instance.inputs = [], set()
        self.instance.own_copies, self.instance.has_rolled_loop = 1, False

    # Variables.

    def variable(self, node: ast.AST, name: str) -> Variable:
        """The variable that this target makes, which is the same one in every pass."""
        if node not in self.variables:
            spelling = identifier(name)
            is_own = self._python_names.setdefault(spelling, name) == name and name not in self.scope
            if name[0] == "$" or not is_own or spelling in self.program.records.names:
                spelling = unique(name, self._taken_names | self._temporaries | self.program.records.names)
            self._taken_names.add(spelling)
            self.variables[node] = Variable(spelling)
        variable = self.variables[node]
        while variable.merged_into:
            variable = variable.merged_into
        return variable

    def temporary(self, name: str = "value") -> str:
        spelling = unique(name, self._taken_names | self._temporaries)
        self._temporaries.add(spelling)
        return spelling

    def constant(self, name: str, value: Any) -> Value:
        made = self.program.records.constant(value, self.place)
        if made.code or isinstance(value, str):
            self.depend_on(f"{name} = {data_of(made)!r}")
        elif callable(value):
            self.depend_on(f"{name} is {getattr(value, '__name__', '')}")
        return made

    def depend_on(self, text: str) -> None:
        """Adds to the fingerprint. The position tells equal names apart, and survives moving the function."""
        node = vars(self._node)
        line = node["end_lineno"] - self.instance.node.lineno
        self.instance.inputs.add(f"{line}:{node['end_col_offset']} {text}")

    def change(self, value: Value) -> None:
        """Notes that the code changes a variable's members or items, or acts through `me`."""
        if value.read_only:
            raise Mistake(value.read_only)
        self.effects += 1
        if value.storage:
            value.storage.is_changed = True

    def observer(self, as_pointer: bool = False) -> str:
        """The code for the agent or cell to which a failed check is reported."""
        for parameter in self.instance.parameters:
            if isinstance(parameter.type, Me):
                return "&" * as_pointer + parameter.name
        self.instance.needs_observer = True
        return "stigmo_me"

    # Python evaluates from left to right, and each operand once. C++ leaves the order open.

    def bound(self, value: Value, name: str = "value") -> tuple[str, Value]:
        """The declaration of a temporary that holds the value, if it needs one, and the value to use."""
        is_object = is_mutable(value.type) and not value.has_effects and value.storage
        if value.is_stable or is_object:
            return "", value
        if value.type == NONE:
            raise Mistake("this call has no result; call it on a line of its own")
        if value.parts and isinstance(value.type, Tuple | List):
            bindings = [self.bound(part, name) for part in value.parts]
            made = aggregate(value.type, [part for _, part in bindings])
            return "".join(code for code, _ in bindings), replace(made, read_only=value.read_only)
        name = self.temporary(name)
        declaration = f"{'auto&&' if is_mutable(value.type) else 'const auto'} {name} = {value.code};\n"
        kept = Value(name, value.type, storage=value.storage, read_only=value.read_only, is_stable=True)
        return declaration, kept

    def once(self, values: Sequence[Value], build: Callable[..., Value]) -> Value:
        """Evaluates the values in order, and then `build(*values)`, which may use each several times."""
        bindings = [self.bound(value) for value in values]
        result = build(*(value for _, value in bindings))
        declarations = "".join(code for code, _ in bindings)
        if not declarations:
            return result
        body = block(f"{declarations}return {result.code};")
        if result.storage and is_mutable(result.type):
            return Value(
                f"[&]() -> auto& {body}()", result.type, storage=result.storage, read_only=result.read_only
            )
        return Value(f"[&] {body}()", result.type)

    def in_order(self, values: Sequence[Value], build: Callable[..., Value]) -> Value:
        """`build(*values)`, which uses each value once, with any effects in Python's order."""
        matters = any(value.has_effects for value in values) and sum(not v.is_stable for v in values) > 1
        return self.once(values, build) if matters else build(*values)

    def call_in_order(
        self, arguments: Sequence[Value], keywords: Keywords, build: Callable[[list[Value], Keywords], Value]
    ) -> Value:
        """`in_order` for the arguments of a call."""

        def split(*values: Value) -> Value:
            count = len(arguments)
            return build(list(values[:count]), dict(zip(keywords, values[count:], strict=True)))

        return self.in_order([*arguments, *keywords.values()], split)

    def item(self, sequence: Value, index: int) -> Value:
        """The item at a constant index. The other items of a written-out sequence keep their effects."""
        if sequence.parts:
            return self.once([sequence], lambda kept: item_of(kept, index))
        return item_of(sequence, index)

    # Conversions.

    def truth(self, value: Value) -> Value:
        if value.type == BOOL:
            return value
        if value.constant is not None or (value.type == NONE and not value.code):
            return self.program.records.constant(bool(value.constant), self.place)
        if is_number(value.type):
            return Value(f"{value.at_least(Precedence.SUM)} != 0", BOOL, Precedence.COMPARISON)
        if isinstance(value.type, Neighbor):
            return call("bool", [value], BOOL)
        if isinstance(value.type, Search):
            return Value(f"!{value.atom}.empty()", BOOL, Precedence.UNARY)
        raise Mistake(f"{value.type} is neither true nor false in a rule; compare numbers instead")

    def fit(self, value: Value, type_: Type, what: str) -> Value:
        """Converts a value for a target whose type is declared. `what` names the target in errors."""
        if join(value.type, type_) == type_:
            return convert(value, type_)
        if isinstance(value.type, Int) and isinstance(type_, Int):
            return call("py::to_int32", [self.observer(), value], INT32)
        wanted, given = items_of(type_), items_of(value.type)
        if wanted and given and len(wanted) == len(given) and type(value.type) is type(type_):
            return self.once(
                [value],
                lambda kept: aggregate(
                    type_, [self.fit(*pair, what) for pair in zip(all_items(kept), wanted, strict=True)]
                ),
            )
        if isinstance(type_, Neighbor | Reference) and (joined := join(value.type, type_)):
            return convert(value, joined)
        advice = ""
        if value.type == FLOAT and isinstance(type_, Int):
            advice = "; write int(...) or round(...), or divide with //"
        elif is_number(value.type) and type_ == BOOL:
            advice = "; write bool(...) or a comparison"
        raise Mistake(f"{what} must be {type_}, and this is {value.type}{advice}")
