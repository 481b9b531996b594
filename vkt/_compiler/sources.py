"""GLSL as people write and save it, made into the plain text that glslang reads."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .._errors import CompileError

# Only strings and the names of includes need the right code page; comments need any that keeps
# ASCII. Given all pages, the library takes Windows-1252 for its neighbours. Given none but the
# Latin ones, it takes a short file with comments in another script for UTF-16. GBK and Big5
# would take an accented letter and the next for one character.
_ENCODINGS = [
    "ascii",  # without it, the library does not prefer UTF-8
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"),
    *("cp1252", "latin_1", "cp1256", "gb2312"),  # latin_1 decodes any bytes
]

# In Shift JIS, Big5 and GBK the second byte of a character can be a backslash, which does not
# continue the comment on the next line.
_COMMENT_OR_STRING = re.compile(
    r'//(?:[^\x00-\x7f]\\|\\\n|[^\n])*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL
)
_IDENTIFIER = r"[A-Za-z_]\w*"
_MACRO = re.compile(rf"{_IDENTIFIER}(\( *({_IDENTIFIER} *(, *{_IDENTIFIER} *)*)?\))?", re.ASCII)


def text_of(data: bytes) -> str:
    """Return the text of a user's file, whatever its encoding."""
    from charset_normalizer import from_bytes  # slow to import

    # Code is no prose, so no score is too poor. A "coding:" comment may be out of date.
    matches = from_bytes(
        data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return normalized(str(matches.best()))


def decode(data: bytes, path: Path) -> str:
    text = text_of(data)
    if "\0" in without_comments(text):
        raise CompileError(f"{path} is a binary file, not GLSL")
    return text


def normalized(text: str) -> str:
    """Unify line ends, and drop the invisible characters that editors and web pages leave."""
    text = re.sub(r"\r*\n|\r", "\n", text).rstrip("\x00\x1a")
    # The last is UTF-8's byte-order mark, in a file that a legacy editor has since changed.
    return re.sub("[\ufeff\u200b]|^ï»¿", "", text).replace("\xa0", " ")


def without_comments(text: str) -> str:
    """Return the text with spaces for comments, so that lines and columns stay."""
    return _COMMENT_OR_STRING.sub(lambda m: m[0] if m[0][0] == '"' else blank(m[0]), text)


def blank(text: str) -> str:
    return re.sub("[^\n]", " ", text)


def for_glslang(text: str) -> str:
    """Empty the comments, and escape the characters in strings that glslang would garble."""

    def plain(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == '"':
            return found.encode("ascii", "xmlcharrefreplace").decode()
        # A block comment stays one, since it can carry a directive over the end of a line.
        return blank(found) if found[1] == "/" else f"/*{blank(found[2:-2])}*/"

    return _COMMENT_OR_STRING.sub(plain, text) + "\n"


def unescaped(string: str) -> str:
    """Undo what `for_glslang` does to a string."""
    return re.sub(r"&#(\d{3,6});", lambda match: chr(int(match[1])), string)


def at_line(texts: Mapping[str, str], location: tuple[str, int] | None, message: str) -> str:
    """Put a file and a line before a message, and the line's text after it."""
    if location is None:
        return message
    file, line = location
    text = "".join(texts.get(file, "").split("\n")[line - 1 : line]).rstrip()
    return f"{file}:{line}: {message}" + f"\n{line:>5} | {text}" * bool(text)


def define_lines(defines: Mapping[str, object]) -> str:
    if not isinstance(defines, Mapping):
        raise TypeError(f"defines is a dict such as {{'N': 4}}, not {defines!r}")
    lines = []
    for name, value in defines.items():
        if not isinstance(name, str) or not _MACRO.fullmatch(name):
            raise ValueError(f"{name!r} in defines is not a GLSL name")
        if name.startswith("GL_") or name == "defined":
            raise ValueError(f"{name!r} in defines is a name that GLSL reserves")
        lines.append(f"#define {name} {_literal(name, value)}\n")
    return "".join(lines)


def _literal(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, (bool, np.bool_)):
        return f"({int(value)} == 1)"  # `#if` takes `true` for an undefined name, and so for 0
    if isinstance(value, (int, np.integer)):
        return _integer_literal(name, int(value), unsigned=isinstance(value, np.unsignedinteger))
    if isinstance(value, (float, np.floating)):
        if math.isfinite(value):
            return f"({float(value)!r})" if math.copysign(1, value) < 0 else repr(float(value))
        return f"uintBitsToFloat({np.float32(value).view(np.uint32):#x}u)"
    if not isinstance(value, str):
        raise TypeError(
            f"defines[{name!r}] is a {type(value).__name__}; "
            "pass a bool, an int, a float, None, or GLSL as a string"
        )
    if re.search(r"[\n\r\0]|\\\s*$", value) or "/*" in without_comments(value):
        raise ValueError(f"defines[{name!r}] must be one whole line of GLSL, not {value!r}")
    return value


def _integer_literal(name: str, value: int, *, unsigned: bool) -> str:
    if not -(2**63) <= value < 2**64:
        raise ValueError(f"defines[{name!r}] is {value}, which does not fit in 64 bits")
    if value in (-(2**31), -(2**63)):  # a minus sign is an operator, and the rest would overflow
        return f"({value + 1}{'l' * (value < -(2**31))} - 1)"
    if -(2**31) < value < 2**32:
        text = f"{value}{'u' * (unsigned or value >= 2**31)}"
    else:
        text = f"{value}{'u' * (unsigned or value >= 2**63)}l"
    return f"({text})" if value < 0 else text
