"""The compiler's errors, told of the code that the user wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..._errors import CompileError
from .syntax import Snippet
from .translation import PREFIX


def in_users_words(error: CompileError, snippets: Sequence[Snippet]) -> CompileError:
    """Return the compiler's complaints about the snippets, each with the line as it was written."""
    by_name = {snippet.name: snippet for snippet in snippets}
    pattern = rf"\b({'|'.join(by_name)}):(\d+):(?:\d+:)? *(?:error: *)?(.*)"
    quotes: dict[tuple[str, str], str] = {}
    for name, line, message in re.findall(pattern, str(error)):
        if "compilation terminated" not in message:
            message = re.sub(
                r"'_to_(\w+)' ?: no matching.*", r"cannot convert this value to \1", message
            )
            message = re.sub(rf"\b(?:{PREFIX}|_vkt_)", "", message).strip()
            quotes.setdefault((name, line), by_name[name].quote(int(line), message))
    if not quotes:
        return error
    return CompileError(f"{snippets[0].kernel} does not compile:\n" + "\n".join(quotes.values()))
