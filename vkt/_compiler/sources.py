"""Shaders as people write and save them, made into the plain text that a compiler reads."""

from __future__ import annotations

import math
import os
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
_GODOT = re.compile(r"\s*#(?:\[(\w+)\]|VERSION_DEFINES)\s*")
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


def decode(data: bytes, path: Path, expected: str = "GLSL") -> str:
    text = text_of(data)
    if "\0" in text and "\0" in without_comments(text):
        raise CompileError(f"{path} is a binary file, not {expected}")
    return text


def in_any_case(path: Path) -> Path:
    """Return the file that Windows would open, since projects from there misspell the case."""
    if os.path.lexists(path) or path.parent == path:
        return path
    parent, wanted = in_any_case(path.parent), path.name.casefold()
    try:
        found = [each for each in parent.iterdir() if each.name.casefold() == wanted]
    except (OSError, ValueError):
        found = []
    return found[0] if len(found) == 1 else parent / path.name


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


def compute_section(text: str, name: str) -> str:
    """Blank Godot's own directives, and the sections of its files that are not `#[compute]`."""
    if "#[" not in text and "VERSION_DEFINES" not in text:
        return text
    lines, sections = text.split("\n"), []
    for number, code in enumerate(without_comments(text).split("\n")):
        if directive := _GODOT.fullmatch(code):
            sections += [directive[1]] if directive[1] else []
            # A comment that starts or ends on the line stays.
            start, end = code.index("#"), len(code.rstrip())
            lines[number] = lines[number][:start] + lines[number][end:]
        elif sections and sections[-1] != "compute":
            lines[number] = ""
    if sections and "compute" not in sections:
        found = ", ".join(f"#[{section}]" for section in sections)
        raise CompileError(f"{name} has {found} but no #[compute]; vkt runs only compute shaders")
    return "\n".join(lines)


def define_lines(defines: Mapping[str, object]) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in macros(defines).items())


def macros(defines: Mapping[str, object], language: str = "glsl") -> dict[str, str]:
    """Return the text of each of a user's defines."""
    if not isinstance(defines, Mapping):
        raise TypeError(f"defines is a dict such as {{'N': 4}}, not {defines!r}")
    found = {}
    for name, value in defines.items():
        if not isinstance(name, str) or not _MACRO.fullmatch(name):
            raise ValueError(f"{name!r} in defines is not a GLSL name")
        if name.startswith("GL_") or name == "defined":
            raise ValueError(f"{name!r} in defines is a name that GLSL reserves")
        found[name] = _literal(name, value, is_glsl=language == "glsl")
    return found


def _literal(name: str, value: object, *, is_glsl: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, (bool, np.bool_)):
        return f"({int(value)} == 1)"  # `#if` takes `true` for an undefined name, and so for 0
    if isinstance(value, (int, np.integer)):
        text = _integer_literal(name, int(value), unsigned=isinstance(value, np.unsignedinteger))
        return text if is_glsl else text.replace("l", "ll")
    if isinstance(value, (float, np.floating)):
        if math.isfinite(value):
            return f"({float(value)!r})" if math.copysign(1, value) < 0 else repr(float(value))
        cast = "uintBitsToFloat" if is_glsl else "asfloat"
        return f"{cast}({np.float32(value).view(np.uint32):#x}u)"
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
