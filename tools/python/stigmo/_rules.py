"""Translates the classes that are rules."""

from _stigmo_rules.program import Translation, translate
from _stigmo_rules.source import Refusal

from .errors import InputError


def translation_of(rule: type, has_marks: bool = True) -> Translation:
    try:
        return translate(rule, has_marks)
    except Refusal as refusal:
        raise InputError(str(refusal)) from None


def to_cpp(rule: type) -> str:
    """The C++ header that a rule's class is translated to."""
    return translation_of(rule, has_marks=False).text
