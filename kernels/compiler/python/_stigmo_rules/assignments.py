"""Assignments, by which the variables of a function get their types."""

import ast
import re
from dataclasses import replace

from . import operators
from .context import Context, Variable
from .datatypes import (
    BOOL,
    FLOAT,
    INT64,
    NONE,
    UNSET,
    List,
    Me,
    Neighbor,
    Record,
    Static,
    Tuple,
    Type,
    as_variable,
    is_mutable,
    is_storable,
    items_of,
    join,
    rounded_up,
)
from .expressions import subscript
from .members import attribute, missing_member, state_of
from .values import Mistake, Value, all_items, convert, refuse_to_share


def annotated_type(annotation: ast.expr | None) -> Type | None:
    """Other annotations are for type checkers, and the translator infers what they say."""
    text = ast.unparse(annotation).strip("'") if annotation else ""
    return {"float": FLOAT, "int": INT64, "bool": BOOL, "None": NONE}.get(text)


def widen(context: Context, variable: Variable, name: str, type_: Type) -> None:
    joined = join(variable.type, type_)
    if not joined:
        advice = "give each its own name"
        if NONE in (variable.type, type_):
            advice = "only a neighbor can be None; for a number, use a flag or math.inf"
        what = "the items here" if name[0] == "$" else name
        raise Mistake(f"{what} cannot be both {variable.type} and {type_}; {advice}")
    if joined != variable.type:
        variable.type = joined if variable.type == UNSET else rounded_up(joined)
        context.has_changed = True


def declaration(variable: Variable) -> str:
    """Empty for a variable that needs no memory."""
    return f"{variable.type.cpp()} {variable.name}" if variable.value().code else ""


def assign(context: Context, target: ast.expr, value: Value, may_alias: bool = False) -> None:
    """With `may_alias`, as in a loop, a new variable can name an object that lies elsewhere."""
    if isinstance(target, ast.Name):
        _assign_name(context, target, value, may_alias)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(context, target, value, may_alias)
    else:
        refuse_to_share(value)
        _store(context, target, _lvalue(context, target), value)


def annotate(context: Context, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name) and (type_ := annotated_type(node.annotation)):
        variable = context.scope.get(node.target.id) or context.variable(node.target, node.target.id)
        if not variable.is_annotated:
            variable.type, variable.is_annotated, context.has_changed = type_, True, True
    if node.value:
        assign(context, node.target, context.value(node.value))


def augment(context: Context, node: ast.AugAssign) -> None:
    is_name = isinstance(node.target, ast.Name)
    lvalue = context.value(node.target) if is_name else _lvalue(context, node.target, is_read=True)
    if is_mutable(lvalue.type):
        raise Mistake(f"{lvalue.type} cannot grow in a rule; assign to its items")
    right = context.value(node.value)
    if right.has_effects and _has_inner_index(node.target):
        name = context.temporary("item")  # the right side may change what that index reads
        context.emit(f"auto& {name} = {lvalue.code};")
        lvalue = replace(lvalue, code=name)
    result = context.in_order([lvalue, right], lambda *both: operators.binary(context, node.op, *both))
    if is_name:
        assign(context, node.target, result)
    else:
        _store(context, node.target, lvalue, result)


def _has_inner_index(target: ast.expr) -> bool:
    """Whether the target is a part of an item, as `grid[k][0]` and `points[k].x` are."""
    owner = getattr(target, "value", target)
    return any(isinstance(part, ast.Subscript) for part in ast.walk(owner))


def _assign_name(context: Context, target: ast.Name, value: Value, may_alias: bool) -> None:
    name = target.id
    is_new = name not in context.scope or target in context.fresh_names
    variable = context.variable(target, name) if is_new else context.scope[name]
    if not is_new and (variable.is_reference or not is_storable(variable.type)):
        raise Mistake(f"{name} names {variable.type}, and cannot name another in a rule; use a new name")
    if isinstance(value.type, Me):
        raise Mistake("`me` cannot be given another name; pass it to functions as an argument")
    if is_new and is_mutable(value.type) and value.storage and (may_alias or value.read_only):
        variable.type, variable.storage, variable.read_only = value.type, value.storage, value.read_only
        variable.is_reference = True
        context.scope[name] = variable
        return context.emit(f"auto&& {variable.name} = {value.code};")
    refuse_to_share(value)
    if value.type is context.program.env:
        raise Mistake("the Env cannot be copied; use a new name for it")
    if is_mutable(value.type) and value.read_only:
        variable.read_only = value.read_only
    if variable.is_annotated:
        value = context.fit(value, variable.type, name)
    elif is_storable(value.type) or not is_new:
        widen(context, variable, name, as_variable(value.type))
        value = convert(value, variable.type)
    else:
        variable.type = value.type
    context.scope[name] = variable
    if not declaration(variable):
        if value.code:
            context.emit(value.code + ";")
    elif is_new and variable not in context.declared_before:
        context.emit(f"{declaration(variable)} = {value.code};")
    else:
        _emit_assignment(context, variable.name, value)


def _copied(context: Context, value: Value, may_alias: bool) -> Value:
    """A copy that later assignments do not change. `Context.bound` would leave a variable as it is."""
    if (
        value.constant is not None
        or not value.code
        or (may_alias and is_mutable(value.type) and value.storage)
    ):
        return value
    name = context.temporary()
    context.emit(f"auto {name} = {value.code};")
    return Value(name, value.type, storage=value.storage, read_only=value.read_only)


def _are_new(context: Context, target: ast.Tuple | ast.List) -> bool:
    return all(isinstance(each, ast.Name) and each.id not in context.scope for each in target.elts)


def _may_interfere(context: Context, target: ast.Tuple | ast.List, value: Value) -> bool:
    """Whether a later item may read what is assigned before it."""
    parts = all_items(value)
    if value.has_effects or not all(isinstance(each, ast.Name) for each in target.elts):
        return not all(part.constant is not None for part in parts)
    variables = [context.scope.get(ast.unparse(each)) for each in target.elts]
    return any(
        variable and variable.name in re.findall(r"\w+", part.code)
        for index, part in enumerate(parts)
        for variable in variables[:index]
    )


def _unpack(context: Context, target: ast.Tuple | ast.List, value: Value, may_alias: bool) -> None:
    items = items_of(value.type)
    if any(isinstance(each, ast.Starred) for each in target.elts):
        raise Mistake("a rule cannot gather items with *; name each item")
    if not items or len(items) != len(target.elts):
        raise Mistake(f"{value.type} cannot be unpacked into {len(target.elts)} names")
    if not value.parts and not (value.is_stable and _are_new(context, target)):
        value = _copied(context, value, may_alias)
    parts = all_items(value)
    if value.parts and not _are_new(context, target) and _may_interfere(context, target, value):
        parts = [_copied(context, part, may_alias) for part in parts]  # as in a, b = b, a
    for each, part in zip(target.elts, parts, strict=True):
        assign(context, each, part, may_alias)


def _lvalue(context: Context, target: ast.expr, is_read: bool = False) -> Value:
    """The member or item that is assigned to. If it is also read, its index is evaluated only once."""
    if not isinstance(target, ast.Attribute | ast.Subscript):
        raise Mistake("a rule can assign to a name, a member or an item")
    owner = context.value(target.value)
    if isinstance(owner.type, Neighbor):
        owner = state_of(owner)
    if owner.read_only:
        raise Mistake(owner.read_only)
    if isinstance(owner.type, Tuple):
        raise Mistake("a tuple cannot be changed; assign a whole new tuple, or use a list")
    if isinstance(target, ast.Subscript):
        if isinstance(target.slice, ast.Slice):
            raise Mistake("a rule cannot assign to a slice; assign a whole list, or write a for loop")
        index = context.value(target.slice)
        if is_read and not index.is_stable:
            name = context.temporary("index")
            context.emit(f"const auto {name} = {index.code};")
            index = Value(name, index.type, is_stable=True)
        if not owner.storage and isinstance(owner.type, List):
            raise Mistake("this list has no name, so the change would be lost; put it in a variable")
        lvalue = subscript(context, owner, index)
    elif isinstance(owner.type, Record):
        if target.attr not in owner.type.members:
            raise Mistake(missing_member(context, owner.type, target.attr))
        if not owner.storage:
            raise Mistake("this object has no name, so the change would be lost; put it in a variable")
        lvalue = attribute(context, owner, target.attr)
    elif isinstance(owner.type, Me):
        raise Mistake("`me` has no members to assign to; move with me.move(...), and keep state in self")
    elif isinstance(owner.type, Static):
        raise Mistake("all agents act at once, so they cannot share a variable; use a stigmo.Counter")
    else:
        raise Mistake(f"{owner.type} has no members to assign to")
    if owner.has_effects:
        raise Mistake("this target calls something that has effects; put its index in a variable first")
    context.change(owner)
    return replace(lvalue, is_stable=False)


def _store(context: Context, target: ast.expr, lvalue: Value, value: Value) -> None:
    # A list that is a local variable takes the type of all that is stored in it.
    root, type_ = target, as_variable(value.type)
    while isinstance(root, ast.Subscript):
        root = root.value
        holder = context.value(root).type
        type_ = as_variable(List(type_, holder.length)) if isinstance(holder, List) else holder
    variable = context.scope.get(root.id) if isinstance(root, ast.Name) else None
    if variable and not variable.is_reference and isinstance(variable.type, List):
        before = variable.type
        widen(context, variable, ast.unparse(root), type_)
        if variable.type != before:
            return
    _emit_assignment(context, lvalue.code, context.fit(value, lvalue.type, ast.unparse(target)))


def _emit_assignment(context: Context, target: str, value: Value) -> None:
    """Writes `a += b` for `a = a + b`, unless that could drop the effects of an index in `a`."""
    if value.operands and value.operands[0] == target and not value.has_effects:
        context.emit(f"{target} {value.operands[1]}= {value.operands[2]};")
    else:
        context.emit(f"{target} = {value.code};")
