"""Translates each function once for each list of argument types that it is called with."""

import ast
from collections.abc import Sequence
from types import FunctionType

from .assignments import annotated_type
from .context import Instance, Program, Variable
from .datatypes import FLOAT, NONE, Me, Record, Type, is_mutable, join
from .members import ENV_IS_SHARED
from .source import Refusal, find_function
from .statements import FunctionTranslator
from .values import Mistake, Storage

_MAX_DEPTH = 24


class Instances(Program):
    def __init__(self, rule: type) -> None:
        super().__init__(rule)
        self._instances: dict[tuple[object, ...], Instance] = {}
        self._count = 0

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
        try:
            self._translate(instance, types)
        except (Refusal, Mistake):
            # Later instances may call this one, so they are dropped with it.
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
        """An unfinished function's effects are unknown, so it is assumed to change all that it can."""
        if not (isinstance(instance.node, ast.FunctionDef) and annotated_type(instance.node.returns)):
            name = instance.function.__name__
            raise Mistake(f"{name} calls itself, so it needs -> float, -> int, -> bool or -> None")
        instance.is_recursive = True
        instance.needs_observer = not any(isinstance(each.type, Me) for each in instance.parameters)
        for parameter in instance.parameters:
            if (isinstance(parameter.type, Me) or is_mutable(parameter.type)) and not parameter.read_only:
                parameter.storage.is_changed = True
        return instance
