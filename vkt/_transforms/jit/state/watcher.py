"""Runs a function under `sys.settrace`, and follows the frames that it really enters."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from ...._tracing.trees import fields_of
from . import collector
from .accesses import EVERY, Accesses
from .identities import Identities
from .interpreter import Interpreter, is_followed
from .libraries import CALLING_BACK, EXTERNAL, OPAQUE, OPAQUE_FUNCTIONS, OURS, package
from .reads import Problem, Read, ReadLog, Site

_MAX_INSTRUCTIONS = 5_000_000
_DEBUGGER = "sys.settrace, as a debugger does"
_PROFILER = "code that a profiler or coverage tool hides from vkt"
_HAND_OFFS = "start", "wait", "join"
_OPENS_A_RECORD = fields_of.__code__  # as `grad` does, with a dataclass that a trace captured


class Watcher:
    """`roots` are the function and the objects among its arguments, and `stand_ins` are what it
    gets for their tensors and containers. `on_hand_off` is called before it gives work to another
    thread, or waits for one.

    A debugger's or a coverage tool's trace function goes on getting its events.
    """

    def __init__(
        self, roots: Sequence[Any], stand_ins: Sequence[Any], on_hand_off: Callable[[], object]
    ) -> None:
        self._on_hand_off = on_hand_off
        self.log = ReadLog()
        self.roots = [self.log.add(Read(root)) for root in roots]
        self.accesses, self.identities = Accesses(self.log), Identities(self.log, stand_ins)
        self.instructions = 0
        self.frames: dict[FrameType, _Frame] = {}  # those that are followed now
        self._others: Any = None  # the trace function that was there before
        for kind in set(map(type, stand_ins)):
            self.accesses.meet(kind)

    def call(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if sys.version_info >= (3, 14) and sys.monitoring.get_tool(0) == "bdbtracer":
            self.log.report(Problem.VOLATILE, _DEBUGGER)  # pdb sets frames' trace functions itself
            return function(*args, **kwargs)
        self.accesses.use(function)
        # Arguments that arrive in a tuple, list or dict do not each get a variable.
        named = {*map(id, args), *map(id, kwargs.values())} if is_followed(function) else set()
        for root in self.roots:
            if id(root.value) not in named:
                self.accesses.use(root.value)
        self._others = sys.gettrace() if _gets_events() else None
        previous = sys.gettrace()
        try:
            collector.follow(self)
            sys.settrace(self)
            # Inside a trace function, as at a debugger's prompt, Python would report no event.
            return sys.call_tracing(_call, (self, function, args, kwargs))
        finally:
            if self.frames or sys.gettrace() is not self:
                self.log.report(Problem.VOLATILE, _DEBUGGER)
            if sys.gettrace() is self:
                sys.settrace(previous)
            self.identities.finish()
            collector.unfollow(self)
            self.frames.clear()

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        """Take the start of any frame, and return its own trace function."""
        theirs = self._others and self.forward(self._others, frame, event, argument)
        module = frame.f_globals.get("__name__")
        if frame.f_code is _OPENS_A_RECORD:
            self.accesses.attribute(frame.f_locals["instance"], EVERY)
        if module in _our_modules or not self._follows(frame, module):
            return theirs
        self.frames[frame] = frame.f_trace = followed = _Frame(self, frame, theirs)
        frame.f_trace_opcodes = True
        return followed

    def forward(self, function: Any, *event: Any) -> Any:
        result = function(*event)
        if sys.gettrace() is self._others:  # coverage.py's puts itself back
            sys.settrace(self)
        return result

    def _follows(self, frame: FrameType, module: Any) -> bool:
        name, code, caller = package(module), frame.f_code, frame.f_back
        if name in OURS:
            _our_modules.add(module)
        if name in OPAQUE or name.startswith("namedtuple_") or caller is None:
            return False
        if caller not in self.frames:
            calling = caller.f_globals.get("__name__")
            # Libraries call back into the user's code, but use Python's library for themselves.
            is_callback = package(calling) in CALLING_BACK and name not in sys.stdlib_module_names
            if not is_callback and calling not in _JIT:
                return False
        if collector.is_collecting() or self.instructions > _MAX_INSTRUCTIONS:
            return False
        if name in EXTERNAL or (name == "threading" and code.co_name in _HAND_OFFS):
            self.log.report(Problem.VOLATILE, str(module))
            self._on_hand_off()
            return False
        if code.co_name == "__del__" or (name, code.co_name) in OPAQUE_FUNCTIONS:
            return False
        first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else self
        return first is not sys.stdout and first is not sys.stderr


def _call(watcher: Watcher, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    sys._getframe().f_trace_opcodes = True  # else Python 3.12 reports them for no frame
    sys.settrace(watcher)
    return function(*args, **kwargs)


def _is_installed(file: str | None) -> bool:
    return "-packages" in (file or "")


def _gets_events() -> bool:
    """Tell whether this thread has a trace function, and is not inside it."""
    events: list[object] = []
    if (function := sys.gettrace()) is not None:
        try:
            sys.settrace(lambda *event: events.append(event))
            (lambda: None)()
        finally:
            sys.settrace(function)
    return bool(events)


_our_modules: set[object] = set()
_JIT = __name__, __name__.replace("state.watcher", "cache")


class _Frame:
    """The trace function of one frame that is followed."""

    def __init__(self, watcher: Watcher, frame: FrameType, theirs: Any) -> None:
        self._watcher, self._theirs = watcher, theirs
        self._interpreter: Interpreter | None = None
        self._has_lines = self._has_opcodes = False
        # Messages point at the user's line, and not into a library that it called.
        in_library = package(frame.f_globals.get("__name__")) in sys.stdlib_module_names
        site = watcher.log.site
        in_library |= _is_installed(frame.f_code.co_filename) and not _is_installed(
            site and site[0]
        )
        self._site: Site = site if in_library else None

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        watcher = self._watcher
        if event != "opcode" and self._theirs is not None:
            self._theirs = watcher.forward(self._theirs, frame, event, argument) or self._theirs
        if event == "line":
            self._has_lines = True
        elif frame in watcher.frames:
            watcher.log.site = self._site or (frame.f_code.co_filename, frame.f_lineno or 0)
            try:
                self._take(frame, event, argument)
            except Exception as error:  # an odd object must not fail the user's function
                watcher.log.report(Problem.LIMIT, f"an object that raised {error!r}")
        if event == "return":  # a generator's frame lives on
            if self._has_lines and not self._has_opcodes:
                # Python 3.12 loses the opcodes of code that was traced before a second tool came.
                watcher.log.report(Problem.VOLATILE, _PROFILER)
            frame.f_trace, frame.f_trace_opcodes = self._theirs, False
            watcher.frames.pop(frame, None)
            return None
        return self

    def _take(self, frame: FrameType, event: str, argument: Any) -> None:
        watcher, accesses = self._watcher, self._watcher.accesses
        if self._interpreter is None:
            self._interpreter = Interpreter(frame, accesses, watcher.identities)
            accesses.entered(frame.f_code)
        if event == "opcode":
            self._has_opcodes = True
            watcher.instructions += 1
            if watcher.instructions <= _MAX_INSTRUCTIONS:
                self._interpreter.step()
                return
            watcher.log.report(Problem.LIMIT, f"over {_MAX_INSTRUCTIONS:,} instructions of Python")
            frame.f_trace_opcodes = False
        self._interpreter.spill()
        if event == "return" and id(frame.f_code) in accesses.cached_code:
            watcher.log.filled_caches.append(accesses.cached_code[id(frame.f_code)])
            accesses.use(accesses.kept(argument))
