"""Finds the syntax trees of a user's functions and classes, and refuses what is wrong at its own line."""

import ast
import difflib
import functools
import linecache
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any, NoReturn

FunctionNode = ast.FunctionDef | ast.Lambda


class Refusal(Exception):
    """A rule lies outside the subset. The message starts with the user's file and line."""


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    lines: list[str]
    tree: ast.Module

    @functools.cached_property
    def functions(self) -> list[ast.AST]:
        """Also the keyword arguments, since a lambda may be known by one."""
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.keyword)
        return [node for node in ast.walk(self.tree) if isinstance(node, kinds)]

    @functools.cached_property
    def classes(self) -> list[tuple[str, ast.ClassDef]]:
        """By their qualified names."""
        return list(_classes_under(self.tree, ""))


@dataclass(frozen=True)
class Place:
    source: Source
    line: int

    def __str__(self) -> str:
        return f"{self.source.file}:{self.line}"

    def refuse(self, message: str) -> NoReturn:
        text = "".join(self.source.lines[self.line - 1 : self.line]).strip()
        raise Refusal(f"{self}: {message}\n    {text[:200]}")


def suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, [other for other in known if not other.startswith("_")], 1)
    return f"; did you mean {close[0]}?" if close else ""


_snapshots: dict[str, str] = {}


def _read(file: str) -> str:
    if file == "<string>" and sys.argv[:1] == ["-c"]:
        return sys.orig_argv[-len(sys.argv)]
    linecache.checkcache(file)
    return "".join(linecache.getlines(file))  # notebooks put their cells there too


def snapshot_source(file: str) -> None:
    """Remembers a file as it is now, since its user may edit it while the program runs."""
    _snapshots[file] = _read(file)


@functools.lru_cache(32)
def _parse(file: str, text: str) -> Source:
    source = Source(file, text.split("\n"), ast.parse(text))
    for _, cls in reversed(source.classes):  # an inner class comes before the class around it
        _mangle_private_names(cls)
    return source


def _mangle_private_names(cls: ast.ClassDef) -> None:
    """Inside a class, Python reads `__name` as `_Class__name`."""
    prefix = cls.name.lstrip("_")
    for node in (node for statement in cls.body for node in ast.walk(statement)):
        key = {ast.Attribute: "attr", ast.Name: "id", ast.arg: "arg"}.get(type(node))
        if prefix and key and (name := getattr(node, key)).startswith("__") and not name.endswith("__"):
            setattr(node, key, f"_{prefix}{name}")


def source_of(file: str) -> Source:
    text = _snapshots.get(file) or _read(file)
    if not text:
        raise Refusal(
            f"{file}: Python has not kept the source of this code, which a rule is translated from; "
            "write it in a file, a notebook or IPython"
        )
    try:
        return _parse(file, text)
    except SyntaxError:
        raise Refusal(f"{file}: this file has changed since it was imported; import it again") from None


def find_function(function: FunctionType, keyword: str = "") -> tuple[FunctionNode, Source]:
    """Of several lambdas on one line, `keyword` picks the one that is the argument of that name."""
    code = function.__code__
    source = source_of(code.co_filename)
    found: list[FunctionNode] = []
    for node in source.functions:
        if isinstance(node, ast.keyword) and node.arg == keyword and isinstance(node.value, ast.Lambda):
            if node.value.lineno == code.co_firstlineno:
                return node.value, source
        elif isinstance(node, ast.Lambda):
            if code.co_name == "<lambda>" and node.lineno == code.co_firstlineno:
                found.append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == code.co_name:
            if min(part.lineno for part in [node, *node.decorator_list]) != code.co_firstlineno:
                continue
            if isinstance(node, ast.AsyncFunctionDef):
                Place(source, node.lineno).refuse("a rule cannot wait; write def without async")
            found.append(node)
    place = Place(source, code.co_firstlineno)
    if not found:
        place.refuse(f"the source of {code.co_name} is not here; if the file has changed, import it again")
    if len(found) > 1:
        place.refuse("this line has several lambdas; write the one that the rule calls with def")
    return found[0], source


def closure_value(function: FunctionType, name: str) -> Any:
    """A variable of an enclosing scope. Raises ValueError if the variable has no value yet."""
    return (function.__closure__ or ())[function.__code__.co_freevars.index(name)].cell_contents


def _classes_under(node: ast.AST, scope: str) -> Iterator[tuple[str, ast.ClassDef]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield scope + child.name, child
            yield from _classes_under(child, f"{scope}{child.name}.")
        elif isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _classes_under(child, f"{scope}{child.name}.<locals>.")
        elif not isinstance(child, ast.expr):
            yield from _classes_under(child, scope)


def place_in_class(cls: type, member: str, near: Place) -> Place:
    """The line that declares a member, or the class if `member` is empty. It is `near` if none is found."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    for source in [near.source, *([source_of(file)] if file and file.endswith(".py") else [])]:
        nodes = [node for name, node in source.classes if name == cls.__qualname__]
        if not nodes:
            continue
        node = min(nodes, key=lambda node: abs(node.lineno - near.line))
        for line in node.body:
            target = getattr(line, "target", None) or getattr(line, "targets", [None])[0]
            if member in (getattr(target, "id", None), getattr(line, "name", None)):
                return Place(source, line.lineno)
        return Place(source, node.lineno)
    return near
