"""The child's side of `run_isolated`: calls one function for each line that it reads."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path


def describe(error: BaseException) -> str:
    """Return an exception's type and message, and where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(Path(frame.filename).parts[-2:])
    return f"{type(error).__name__}: {str(error).strip()} ({place}:{frame.lineno})"


def serve() -> None:
    faulthandler.enable()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # drivers and libraries print too
    for line in sys.stdin:
        module, function, arguments = json.loads(line)
        try:
            reply = {"value": getattr(import_module(module), function)(*arguments)}
        except Exception as error:
            reply = {"error": describe(error)}
        print(json.dumps(reply), file=replies, flush=True)
