"""The errors of operations that have no derivative, which name the user's call."""

from __future__ import annotations

import sys
from typing import NamedTuple, NoReturn

from ..._errors import UnsupportedError, user_frame

_FUNCTIONS = "vkt._numpy", "vkt._nn", "vkt._random", "vkt._tensor", "vkt._custom", "vkt._interop"
_PLUMBING = "call", "operator", "method", "assign", "converted"
_CALLERS = f"{__package__}.recording", f"{__package__}.custom"


class Refusal(NamedTuple):
    """The pullback of an operation that has no derivative."""

    message: str

    def __call__(self, _: object) -> NoReturn:
        raise UnsupportedError(self.message)


def refusal(primitive: str | None, where: str = "") -> Refusal:
    """Return the pullback for the operation that is running now."""
    name = _operation() or primitive or "an operation"
    within = f" (in its step {primitive})" if primitive and primitive not in name else ""
    return Refusal(
        f"{user_line()}: {name}{within} has no derivative{where and ' ' + where}. Give it one with "
        "vkt.custom_vjp, or pass it vkt.stop_gradient(x) to treat that as a constant"
    )


def user_line() -> str:
    frame = user_frame()[0]
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _operation() -> str | None:
    """Name the function or kernel that the user's code has called."""
    user, frame = user_frame()[0], sys._getframe(1)
    name = None
    while frame is not user and frame.f_back:
        module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_name
        if module.startswith("vkt._custom") and function == "__call__":
            name = f"the kernel '{getattr(frame.f_locals.get('self'), 'name', 'kernel')}'"
        elif module in _CALLERS:  # the function is one of vkt's own
            break
        elif (
            module.startswith(_FUNCTIONS) and function[0] not in "_<" and function not in _PLUMBING
        ):
            name = function
        frame = frame.f_back
    return name
