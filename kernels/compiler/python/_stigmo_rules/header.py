"""Lays out the C++ header of a translated rule."""

import re
from collections.abc import Iterable

from .context import Instance, Program, Variable
from .cpp import Line, identifier, indent, string_literal, unique
from .datatypes import Me, Record, Reference, Search, is_mutable
from .declaration import declaration_of


def write_header(
    program: Program, roots: dict[str, Instance], clauses: list[str], is_cell_rule: bool
) -> list[Line]:
    rule = program.rule
    instances = _callees_first(roots.values())
    names = _names(program, roots, instances)
    records = [rule, *(record for record in program.records.by_class.values() if record is not rule)]
    lines = [
        Line(f"// The rule {identifier(rule.cls.__name__)}, translated from Python."),
        Line("#include <stigmo/kernels/detail/rules/python.hpp>"),
        Line(""),
        Line("namespace rules {"),
        Line("namespace py = stigmo::detail::python;"),
        Line("using stigmo::int64;"),
        *(Line(f"struct {record.name};") for record in records[1:]),
    ]
    nested = [Line(""), *_struct(program.env, "Env", [], instances)]
    in_steps = _callees_first(root for name, root in roots.items() if name in ("step", "settle"))
    if any(each.has_rolled_loop or each.is_recursive for each in in_steps):
        nested += [Line(""), Line("static constexpr bool stigmo_has_loops = true;")]
    for record in records:
        lines += [Line(""), *_struct(record, record.name, nested if record is rule else [], instances)]
        if record is not rule and declaration_of(record.cls):
            name = string_literal(identifier(record.cls.__name__))
            arguments = ", ".join([record.name, name, *_members("state", record)])
            lines.append(Line(f"STIGMO_AGENT_STATE({arguments});"))
    lines += [
        Line(f"inline {_signature(each, '')};") for each in instances if each.is_recursive and not each.owner
    ]
    for instance in instances:
        scope = f"{instance.owner.name}::" if instance.owner else ""
        lines += [
            Line(""),
            Line(f"inline {_signature(instance, scope)} {{"),
            *indent(instance.body),
            Line("}"),
        ]
    arguments = ", ".join([rule.name, *_members("state", rule), *_members("env", program.env), *clauses])
    macro = "STIGMO_CELL_RULE" if is_cell_rule else "STIGMO_AGENT"
    lines += [Line(""), Line(f"{macro}({arguments});", rule.place), Line(""), Line("}  // namespace rules")]
    return [Line(re.sub("\0\\d+\0", lambda found: names[found[0]], line.text), line.place) for line in lines]


def _callees_first(roots: Iterable[Instance]) -> list[Instance]:
    """Leaves out the instances that only an early pass has called, before the types had settled."""
    seen: set[Instance] = set()
    ordered: list[Instance] = []

    def visit(instance: Instance) -> None:
        if instance not in seen:
            seen.add(instance)
            for callee in instance.callees:
                visit(callee)
            ordered.append(instance)

    for root in roots:
        visit(root)
    return ordered


def _names(program: Program, roots: dict[str, Instance], instances: list[Instance]) -> dict[str, str]:
    """The C++ name for each placeholder. Names such as `step` are reserved for the roots."""
    names = {instance.placeholder: name for name, instance in roots.items()}
    taken: dict[Record | None, set[str]] = {}
    for instance in instances:
        members = [member.name for member in instance.owner.members.values()] if instance.owner else []
        reserved = {*program.records.names, *members}
        if instance.placeholder not in names:
            name = instance.function.__name__.strip("<>")
            if name in roots:  # it is called through super()
                name = "_".join(instance.function.__qualname__.split(".")[-2:]).replace("<locals>", "inner")
            names[instance.placeholder] = unique(name, taken.setdefault(instance.owner, reserved))
    return names


def _struct(record: Record, name: str, nested: list[Line], instances: list[Instance]) -> list[Line]:
    lines = []
    for member in record.members.values():
        zero = "" if isinstance(member.type, Reference) else "{}"
        lines.append(
            Line(f"{member.type.cpp()} {member.name}{f' = {member.default}' if member.default else zero};")
        )
    methods = [Line(f"{_signature(each, '')};") for each in instances if each.owner is record]
    body = lines + nested[not lines :] + [Line("")] * bool(methods) + methods
    return [Line(f"struct {name} {{"), *indent(body), Line("};")]


def _members(clause: str, record: Record) -> list[str]:
    if not record.members:
        return []
    names = ", ".join(member.name for member in record.members.values())
    if names == ", ".join(record.members):
        return [f"{clause}({names})"]
    return [f"renamed_{clause}({string_literal(', '.join(record.members))}, {names})"]


def _parameter(variable: Variable) -> str:
    if isinstance(variable.type, Me) or is_mutable(variable.type):
        return f"{'' if variable.storage.is_changed else 'const '}{variable.type.cpp()}& {variable.name}"
    if isinstance(variable.type, Search):
        return f"const auto& {variable.name}"
    return f"{variable.type.cpp()} {variable.name}"


def _signature(instance: Instance, scope: str) -> str:
    listed = instance.parameters[bool(instance.owner) :]
    parameters = [_parameter(variable) for variable in listed if variable.value().code]
    if instance.needs_observer:
        parameters.insert(0, "const stigmo::Observer* stigmo_me")
    is_const = instance.owner and not instance.parameters[0].storage.is_changed
    name = scope + instance.placeholder
    return f"{instance.result.cpp()} {name}({', '.join(parameters)}){' const' * bool(is_const)}"
