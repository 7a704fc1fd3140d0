"""Reads `value.name`, where that is not called."""

import inspect
from dataclasses import MISSING, replace
from types import FunctionType

from . import interface
from .context import Context
from .datatypes import Me, Neighbor, Record, Reference, Search, Static, Tuple, is_mutable
from .functions import call_function
from .source import suggestion
from .values import Mistake, Value

_SEEN = "a rule cannot change another agent; use me.send or me.capture, and let that agent's settle react"
ENV_IS_SHARED = "all agents share the Env, so a rule cannot change it; use the state, or a stigmo.Counter"


def state_of(other: Value) -> Value:
    assert isinstance(other.type, Neighbor)
    if not other.type.agent:
        raise Mistake("this neighbor's state is unknown; name its class, as in stigmo.PopulationRef[Sheep]")
    return Value(f"(*{other.atom})", other.type.agent, read_only=_SEEN, has_effects=other.has_effects)


def attribute(context: Context, owner: Value, name: str) -> Value:
    match owner.type:
        case Static(value=holder):
            if not hasattr(holder, name):
                called = getattr(holder, "__name__", owner.type)
                raise Mistake(f"{called} has no {name}{suggestion(name, dir(holder))}")
            return context.constant(f".{name}", getattr(holder, name))
        case Record() as record:
            return _of_record(context, owner, record, name)
        case Tuple(names=names) if name in names:
            context.depend_on(f"{name} is item {names.index(name)}")
            return context.item(owner, names.index(name))
        case Neighbor(agent=agent):
            is_member = agent is not None and name in agent.members
            if name == "agent" and not is_member:
                return state_of(owner)
            if name not in vars(interface.Neighbor) or is_member:
                member = attribute(context, state_of(owner), name)
                if agent and is_member:
                    return replace(member, code=f"{owner.atom}->{agent.members[name].name}")
                return member
            raise Mistake(f"{name} is a method; write {name}()")
        case Me(cls=cls) if not hasattr(cls, name):
            if name in context.program.rule.members:
                raise Mistake(f"the agent's own members belong to self; write self.{name}")
            raise Mistake(f"{owner.type} has no {name}{suggestion(name, dir(cls))}")
        case Me() | Search():
            raise Mistake(f"{name} must be a method, and be called; write {name}()")
        case Reference():
            raise Mistake(f"{owner.type} has no members; pass it to a method of `me`, such as me.sense")
    raise Mistake(f"a rule cannot read {name} of {owner.type}")


def _of_record(context: Context, owner: Value, record: Record, name: str) -> Value:
    if member := record.members.get(name):
        code = f"this->{member.name}" if owner.code == "(*this)" else f"{owner.atom}.{member.name}"
        is_stable = owner.is_stable and (record is context.program.env or is_mutable(member.type))
        return Value(code, member.type, storage=owner.storage, read_only=owner.read_only, is_stable=is_stable)
    found = inspect.getattr_static(record.cls, name, MISSING)
    if isinstance(found, property) and isinstance(found.fget, FunctionType):
        return call_function(context, found.fget, [owner], {}, is_method=True)
    if isinstance(found, FunctionType | staticmethod | classmethod):
        raise Mistake(f"{name} is a method; write {name}(...)")
    if found is not MISSING:
        return context.constant(f"{record.cls.__name__}.{name}", found)
    raise Mistake(missing_member(context, record, name))


def missing_member(context: Context, record: Record, name: str) -> str:
    lack = f"{record.cls.__name__} has no member {name}"
    if record is context.program.rule and name in context.program.env.members:
        return f"{lack}; did you mean env.{name}?"
    if record is context.program.rule and name in ("x", "y", "z", "id"):
        return f"{lack}; write me.{name}()"
    if hasattr(record.cls, name):
        return (
            f"{name} is a constant of the class; to make it a member, give it a type, as in `{name}: float`"
        )
    known = [*record.members, *dir(record.cls)]
    return lack + (suggestion(name, known) or f"; declare it in the class, as in `{name}: float`")
