"""How names, literals and lines are written in C++."""

import math
import re
import struct
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from .source import Place

# C++'s keywords, and the macros and names that generated code or Stigmo's own macros use.
_RESERVED = re.compile(
    """alignas|alignof|and_eq|asm|auto|bitand|bitor|bool|case|catch|char|char(8|16|32)_t|compl|concept|const
    |const(eval|expr|init)|(const|dynamic|reinterpret|static)_cast|co_(await|return|yield)|decltype|default
    |delete|do|double|enum|explicit|export|extern|false|float|friend|goto|inline|int|long|mutable|namespace
    |new|noexcept|not_eq|nullptr|operator|or_eq|private|protected|public|register|requires|short|signed
    |sizeof|static|static_assert|struct|switch|template|this|thread_local|throw|true|typedef|typeid|typename
    |typeof|union|unsigned|using|virtual|void|volatile|wchar_t|xor|xor_eq|linux|unix|offsetof|va_\\w+
    |NULL|INFINITY|NAN|CUDA\\w+|cuda\\w+|Env|Type|int64|py|rules|(?i:stigmo)\\w*""",
    re.VERBOSE,
)


def identifier(name: str) -> str:
    """A name that every compiler takes. Most of Python's names stay as they are."""
    plain = re.sub(r"[^\w]", lambda letter: f"u{ord(letter[0]):x}", name.lstrip("$"), flags=re.ASCII)
    if re.match("_[_A-Z]", plain):  # the compiler's own names look like this
        return "name" + plain
    return plain + "_" if _RESERVED.fullmatch(plain) else plain


def unique(name: str, taken: set[str]) -> str:
    """A name like `name` that is not in `taken`, and adds it there."""
    free, count = identifier(name), 1
    while free in taken:
        count += 1
        free = f"{identifier(name).rstrip('_')}_{count}"
    taken.add(free)
    return free


def to_float32(number: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def float_literal(number: float) -> str:
    """The shortest text for the nearest float32."""
    number = to_float32(number)
    if not math.isfinite(number):
        return "py::nan()" if math.isnan(number) else "py::inf()" if number > 0 else "-py::inf()"
    texts = (repr(float(f"{number:.{digits}g}")) for digits in range(1, 10))
    return next(text for text in texts if to_float32(float(text)) == number) + "f"


def string_literal(text: str) -> str:
    is_plain = re.compile(rb'[^"\\?\0-\x1f\x7f-\xff]').match
    octets = (bytes([octet]) for octet in text.encode(errors="backslashreplace"))
    return '"' + "".join(octet.decode() if is_plain(octet) else f"\\{octet[0]:03o}" for octet in octets) + '"'


def block(statements: str) -> str:
    """The body of a lambda."""
    return f"{{\n{textwrap.indent(statements, '  ')}\n}}" if "\n" in statements else f"{{ {statements} }}"


@dataclass(frozen=True)
class Line:
    text: str
    place: Place | None = None

    def indented(self) -> "Line":
        return Line(self.text and "  " + self.text, self.place)


def indent(lines: Iterable[Line]) -> list[Line]:
    return [line.indented() for line in lines]


def join_lines(lines: Iterable[Line], has_marks: bool) -> str:
    """With `#line` marks, checks name the Python line. They omit the folder, so the file can be moved."""
    texts = []
    expected = ("", 0)
    for line in lines:
        if has_marks and line.place:
            wanted = (PurePath(line.place.source.file).name, line.place.line)
            if wanted != expected:
                texts.append(f"#line {wanted[1]} {string_literal(wanted[0])}")
            expected = wanted
        texts.append(line.text)
        expected = (expected[0], expected[1] + 1)
    return "\n".join(texts) + "\n"
