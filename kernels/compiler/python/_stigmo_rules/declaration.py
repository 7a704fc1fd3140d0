"""The decorators that make a class a rule. They only note it: a rule is translated when it is used."""

import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, overload

from .source import snapshot_source

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_options: object) -> Callable[[Any], Any]:
        return lambda decorator: decorator


Class = TypeVar("Class", bound=type)
Reach = float | Callable[[Any], float]
Claims = Callable[[Any], bool] | None


@dataclass(frozen=True)
class Declaration:
    is_cell_rule: bool
    reach: Reach
    max_move: Reach | None
    claims: Claims
    births: bool
    file: str
    line: int
    names: dict[str, Any]
    """The globals of the module that declares the rule."""


_latest: "weakref.WeakValueDictionary[tuple[str, str], type]" = weakref.WeakValueDictionary()


def declaration_of(value: object) -> Declaration | None:
    """A subclass of a rule is no rule until it has a decorator of its own."""
    return vars(value).get("__stigmo_rule__") if isinstance(value, type) else None


def rules_beside(rule: type) -> dict[str, type]:
    """The rules that are declared in the same scope as this one, which may be a function's."""
    scope = rule.__qualname__.removesuffix(rule.__name__)
    return {
        other.__name__: other
        for (module, name), other in _latest.items()
        if module == rule.__module__ and name == scope + other.__name__
    }


def _declare(
    given: Any, is_cell_rule: bool, reach: Reach, max_move: Reach | None, claims: Claims, births: bool
) -> Any:
    frame = sys._getframe(2)
    declaration = Declaration(
        is_cell_rule,
        reach,
        max_move,
        claims,
        births,
        frame.f_code.co_filename,
        frame.f_lineno,
        frame.f_globals,
    )
    snapshot_source(declaration.file)

    def mark(rule: Any) -> Any:
        if not isinstance(rule, type):
            raise TypeError("a rule's decorator goes on a class, and takes only keywords, such as reach=2")
        rule.__stigmo_rule__ = declaration  # type: ignore[attr-defined]
        _latest[rule.__module__, rule.__qualname__] = rule
        return rule

    return mark if given is None else mark(given)


@overload
def agent(rule: Class, /) -> Class: ...
@overload
def agent(
    *, reach: Reach = 0, max_move: Reach | None = None, claims: Claims = None, births: bool = False
) -> Callable[[Class], Class]: ...
@dataclass_transform(kw_only_default=True)
def agent(
    rule: Any = None,
    /,
    *,
    reach: Reach = 0,
    max_move: Reach | None = None,
    claims: Claims = None,
    births: bool = False,
) -> Any:
    """Makes a class the rule of a population.

    `reach` is how far an agent senses and moves in a step: a number, or a function of the Env. `max_move`
    is how far it moves, claims and gives birth, if that is less. With `claims`, also a function of the Env, a
    rule that claims cells does so only where that holds. `births` is needed only if the population grows by
    the children of another rule.
    """
    return _declare(rule, False, reach, max_move, claims, births)


@overload
def cell_rule(rule: Class, /) -> Class: ...
@overload
def cell_rule(*, reach: Reach = 0) -> Callable[[Class], Class]: ...
def cell_rule(rule: Any = None, /, *, reach: Reach = 0) -> Any:
    """Makes a class a rule for every cell. `reach` is how far a cell senses."""
    return _declare(rule, True, reach, None, None, False)
