"""The types that the translator infers, and their names in C++ and in messages."""

from dataclasses import dataclass, field

from .source import Place


class Type:
    def cpp(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Simple(Type):
    spelling: str
    description: str

    def cpp(self) -> str:
        return self.spelling

    def __str__(self) -> str:
        return self.description


BOOL = Simple("bool", "a bool")
FLOAT = Simple("float", "a float")
NONE = Simple("void", "None")
UNSET = Simple("void", "nothing")
"""The type of a variable that has not been given a value yet. It joins with every type."""
NONE_ITEM = "\1"
"""Stands in C++ code for the type of an item that is only ever None. A rule that keeps one is refused."""


def _item_cpp(item: Type) -> str:
    return NONE_ITEM if item in (NONE, UNSET) else item.cpp()


@dataclass(frozen=True)
class Int(Type):
    """An int has 64 bits. `bits` is how many of them it can need, so that small ones are cheap on a GPU."""

    bits: int

    def cpp(self) -> str:
        return "int" if self.bits <= 32 else "int64"

    def __str__(self) -> str:
        return "an int"


INT32 = Int(32)
INT64 = Int(64)


@dataclass(frozen=True)
class Tuple(Type):
    items: tuple[Type, ...]
    names: tuple[str, ...] = ()
    """The fields of a NamedTuple."""

    def is_uniform(self) -> bool:
        return len({item.cpp() for item in self.items}) == 1

    def cpp(self) -> str:
        if self.is_uniform():
            return f"py::Array<{_item_cpp(self.items[0])}, {len(self.items)}>"
        return f"py::Tuple<{', '.join(map(_item_cpp, self.items))}>"

    def __str__(self) -> str:
        return f"a tuple ({', '.join(_without_article(item) for item in self.items)})"


@dataclass(frozen=True)
class List(Type):
    """A list never changes its length."""

    item: Type
    length: int

    def cpp(self) -> str:
        return f"py::Array<{_item_cpp(self.item)}, {self.length}>"

    def __str__(self) -> str:
        return f"a list of {self.length} × {_without_article(self.item)}"


@dataclass(frozen=True)
class Member:
    name: str
    """In C++."""
    type: Type
    default: str
    """In C++, or empty."""
    initial: object
    """The type and the default, in a form that does not depend on the translator."""
    place: Place


@dataclass(eq=False)
class Record(Type):
    """A rule, its Env, or another class of the user's."""

    cls: type
    name: str
    place: Place
    members: dict[str, Member] = field(default_factory=dict)

    def cpp(self) -> str:
        return self.name

    def __str__(self) -> str:
        return f"an object of {self.cls.__name__}"


@dataclass(frozen=True)
class Reference(Type):
    """A field, a population, a measure or a counter. `members` names the Env's members it may be."""

    cls: type
    agent: Record | None = None
    members: frozenset[str] = frozenset()

    def cpp(self) -> str:
        is_population = self.cls.__name__ in ("PopulationRef", "OffspringRef")
        return f"stigmo::{self.cls.__name__}" + (_agent_argument(self.agent) if is_population else "")

    def __str__(self) -> str:
        return with_article(self.cls.__name__) + (f"[{self.agent.cls.__name__}]" if self.agent else "")


@dataclass(frozen=True)
class Me(Type):
    cls: type

    def cpp(self) -> str:
        return f"stigmo::{self.cls.__name__}"

    def __str__(self) -> str:
        return "the agent's `me`" if self.cls.__name__ == "Self" else "the cell's `me`"


@dataclass(frozen=True)
class Neighbor(Type):
    agent: Record | None
    members: frozenset[str]
    """The PopulationRefs of the Env that it may come from."""

    def cpp(self) -> str:
        return "stigmo::Neighbor" + _agent_argument(self.agent)

    def __str__(self) -> str:
        return "a neighbor" + (f" of the class {self.agent.cls.__name__}" if self.agent else "")


@dataclass(frozen=True)
class Search(Type):
    neighbor: Neighbor

    def cpp(self) -> str:
        return "auto"  # each search and each filter has a type of its own

    def __str__(self) -> str:
        return "a search for agents"


@dataclass(frozen=True, eq=False)
class Static(Type):
    """What exists only while the rule is translated: a string, a function, a class or a module."""

    value: object

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Static):
            return False
        return self.value is other.value or (isinstance(self.value, str) and self.value == other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))

    def __str__(self) -> str:
        return "a class" if isinstance(self.value, type) else with_article(type(self.value).__name__)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiouAEIOU' else 'a'} {noun}"


def _without_article(type_: Type) -> str:
    return str(type_).removeprefix("a ").removeprefix("an ")


def _agent_argument(agent: Record | None) -> str:
    return f"<{agent.name if agent else ''}>"


def is_whole(type_: Type) -> bool:
    return type_ == BOOL or isinstance(type_, Int)


def is_number(type_: Type) -> bool:
    return type_ == FLOAT or is_whole(type_)


def is_mutable(type_: Type) -> bool:
    """Whether Python would share an object of this type between two names, where C++ copies it."""
    return isinstance(type_, List | Record) or (
        isinstance(type_, Tuple) and any(map(is_mutable, type_.items))
    )


def is_storable(type_: Type) -> bool:
    """Whether it can be an item of a tuple or a list, a function's result, or a variable that changes."""
    return not isinstance(type_, Me | Search | Static)


def bits_of(type_: Type) -> int:
    """With the sign, so a bool has two."""
    return type_.bits if isinstance(type_, Int) else 2


def items_of(type_: Type) -> tuple[Type, ...] | None:
    if isinstance(type_, List):
        return (type_.item,) * type_.length
    return type_.items if isinstance(type_, Tuple) else None


def rounded_up(type_: Type) -> Type:
    """The type with all the bits that its ints have in C++, which a loop or a function may come to use."""
    if isinstance(type_, List):
        return List(rounded_up(type_.item), type_.length)
    if isinstance(type_, Tuple):
        return Tuple(tuple(map(rounded_up, type_.items)), type_.names)
    return (INT32 if type_.bits <= 32 else INT64) if isinstance(type_, Int) else type_


def as_variable(type_: Type) -> Type:
    """A new list of ints gets all 64 bits, since other functions may store into it."""
    if isinstance(type_, Tuple):
        return Tuple(tuple(map(as_variable, type_.items)), type_.names)
    if isinstance(type_, List):
        return List(INT64 if isinstance(type_.item, Int) else as_variable(type_.item), type_.length)
    return type_


def join(a: Type, b: Type) -> Type | None:
    """The type that holds the values of both, if there is one."""
    match a, b:
        case _ if a == b or b == UNSET:
            return a
        case _ if a == UNSET:
            return b
        case _ if is_number(a) and is_number(b):
            return FLOAT if FLOAT in (a, b) else Int(max(bits_of(a), bits_of(b)))
        case Tuple(), Tuple() if len(a.items) == len(b.items):
            items = tuple(filter(None, map(join, a.items, b.items)))
            return Tuple(items, a.names or b.names) if len(items) == len(a.items) else None
        case List(), List() if a.length == b.length:
            item = join(a.item, b.item)
            return List(item, a.length) if item else None
        case Neighbor(), Neighbor() if a.agent is b.agent:
            return Neighbor(a.agent, a.members | b.members)
        case (Neighbor(), _) | (_, Neighbor()) if NONE in (a, b):
            return b if a == NONE else a
        case Reference(), Reference() if (a.cls, a.agent) == (b.cls, b.agent):
            return Reference(a.cls, a.agent, a.members | b.members)
        case Reference(), Reference() if a.cls.__mro__[-2] is b.cls.__mro__[-2] and not (a.agent or b.agent):
            return Reference(a.cls.__mro__[-2])  # any two fields can be sensed
    return None
