"""Python's rules for attributes, items and calls, as the reads that each depends on."""

from __future__ import annotations

import builtins
import gc
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from enum import Enum
from functools import partial
from operator import attrgetter, methodcaller
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NamedTuple
from weakref import ProxyTypes

import numpy as np

from ...._tensor.base import TensorBase
from ..host_data import as_array, snapshot
from . import objects
from .classes import (
    CACHED_FUNCTION,
    attribute_names,
    functions_behind,
    is_local,
    is_native_code,
    is_native_field,
    is_native_iterator,
    lookup,
    written_in_python,
)
from .libraries import OURS, package, volatile_source
from .objects import MISSING, is_immutable, is_native, is_opaque
from .reads import Problem, Read, ReadLog


class _Unfollowed:
    """Stands for a value that is not followed. Whatever it came from has been `use`d."""


UNKNOWN: Any = _Unfollowed()
INSIDE: Any = _Unfollowed()  # it is new, and so cannot be an outside object
EVERY = "*"  # as an attribute's name

_MAX_ARRAY_BYTES = 64 << 20
_ARRAY_METADATA = "shape", "ndim", "size", "dtype", "itemsize", "nbytes"
_ADDING = "append", "appendleft", "extend", "add"
_ADDABLE = list, deque, set
# C code that reads or writes attributes by name.
BY_NAME = {"getattr", "hasattr", "setattr", "delattr"}
BY_NAME |= {"__getattribute__", "__setattr__", "__delattr__"}
REFLECTIVE = BY_NAME | {"vars", "dir", "dumps", "__reduce_ex__", "__getstate__"}


class NativeMethod(NamedTuple):
    owner: Any
    name: str


class Accesses:
    """Turns what the bytecode does into reads. It runs no property and no `__getattr__`."""

    def __init__(self, log: ReadLog) -> None:
        self.log = log
        self.cached_code: dict[int, Any] = {}  # the wrappers from `functools`, by their code's id
        self._used: set[int] = set()
        self._array_bytes = 0
        # An attribute of an unknown owner is read on every object that could be that owner.
        self._candidates: list[Any] = []
        self._names: set[str] = set()
        self._classes: set[int] = set()
        self._namespaces: dict[int, Any] = {}
        # How to find the outside function behind a frame, and the cell behind a free variable.
        self._methods: defaultdict[int, list[tuple[type, str]]] = defaultdict(list)
        self._functions: defaultdict[int, list[FunctionType]] = defaultdict(list)
        self._cells: defaultdict[str, list[tuple[FunctionType, int]]] = defaultdict(list)
        self._indexed = 0  # how many reads those have been filled from

    def entered(self, code: CodeType) -> None:
        """Read how a function was found, which no bytecode shows for `a[i]` or `a(x)`."""
        for owner, name in self._methods.pop(id(code), ()):
            self._bound(self._class_attribute(owner, name), UNKNOWN, owner)
        self._index_functions()
        read = self.log.read
        for function in self._functions.pop(id(code), ()):
            read(function, getattr, "__code__")
            defaults = read(function, getattr, "__defaults__") or ()
            for position in range(len(defaults)):
                read(defaults, objects.element, position)
            if code.co_kwonlyargcount:
                keywords = read(function, getattr, "__kwdefaults__") or {}
                for name in keywords:
                    read(keywords, dict.get, name)

    def _index_functions(self) -> None:
        reads = self.log.reads
        while self._indexed < len(reads):  # which may grow meanwhile
            read, self._indexed = reads[self._indexed], self._indexed + 1
            function = read.value
            if type(function) is not FunctionType or self.log.outside[id(function)] is not read:
                continue
            if package(function.__globals__.get("__name__")) in OURS:
                if "__wrapped__" in vars(function):  # as from `jit` or `grad`
                    self.log.read(function, getattr, "__wrapped__")
                continue
            self._functions[id(function.__code__)].append(function)
            for position, name in enumerate(function.__code__.co_freevars):
                self._cells[name].append((function, position))

    def free_variable(self, name: str, value: Any) -> Iterator[Read]:
        """Yield the reads of the outside cells that a frame's free variable may be."""
        for function, position in self._cells.get(name, ()):
            assert function.__closure__
            if objects.cell_contents(function.__closure__[position], None, MISSING) is value:
                cells = self.log.read(function, getattr, "__closure__")
                cell = self.log.read(cells, objects.element, position)
                if read := self.log.touch(cell, objects.cell_contents):
                    read.label = name
                    yield read

    def attribute(self, owner: Any, name: str, *, is_store: bool = False) -> Any:
        """Return `owner.name`, or `UNKNOWN` if code would have to run for it."""
        kind = type(owner)
        if owner is UNKNOWN or kind is NativeMethod:
            self.use(owner)
            self._on_candidates(name, is_store)
            return UNKNOWN
        if name == EVERY:
            for each in attribute_names(owner):
                self.use(self.attribute(owner, each))
            return UNKNOWN
        if kind in ProxyTypes:
            referent = self.log.read(owner, objects.referent)
            return self.attribute(referent, name, is_store=is_store)
        if kind is str and name in ("format", "format_map"):
            self.named_attributes(re.findall(r"(?<=\.)\w+(?=[^{]*})", owner))
        if issubclass(kind, ModuleType):
            return self._module_attribute(owner, name, is_store)
        if issubclass(kind, type):
            return self._attribute_of_class(owner, name, is_store)
        if issubclass(kind, np.ndarray) and name in _ARRAY_METADATA:
            return self.log.read(owner, getattr, name)
        if is_immutable(owner) and not is_native(kind):  # such as a path, whose class reads files
            self.meet(kind)
            self.use(self._class_attribute(kind, name))
            if kind.__dictoffset__:
                stored = "_value_" if isinstance(owner, Enum) and name == "value" else name
                self.use(self.item(self.log.anchor(vars(owner)), stored))
        if is_immutable(owner) or is_opaque(kind):
            self.use(owner)
            return UNKNOWN
        value = self._instance_attribute(owner, name, is_store)
        hook = lookup(kind, "__setattr__" if is_store else "__getattr__")
        if getattr(hook, "__objclass__", None) is dict:  # its items are its attributes
            self.use(owner)
        if type(kind.__getattribute__) is FunctionType:
            self.use(value)
            return UNKNOWN
        return value

    def _module_attribute(self, module: ModuleType, name: str, is_store: bool) -> Any:
        if package(module.__name__) in OURS and not is_store:
            value = getattr(module, name, UNKNOWN)  # they import some names lazily
            if name not in vars(module):
                return self.log.anchor(value)
        self._watch_torch(module.__name__)
        namespace = self.log.anchor(vars(module))
        value = namespace if name == "__dict__" else self.item(namespace, name, is_store=is_store)
        if value is UNKNOWN:
            self.item(namespace, "__getattr__")
        return value

    def _watch_torch(self, module: object) -> None:
        """Any of PyTorch's functions and methods may draw from its global generator."""
        if package(module) == "torch":
            generator = self.log.anchor(sys.modules["torch"].default_generator)
            if read := self.log.touch(generator, objects.generator_state):
                read.is_guarded = id(generator) in self._used

    def _attribute_of_class(self, owner: type, name: str, is_store: bool) -> Any:
        if is_native(owner) or is_opaque(owner):
            return getattr(owner, name, UNKNOWN)
        if id(owner) in self.log.outside:
            self.meet(owner)
        found = self._class_attribute(owner, name, is_store)
        if name == "__dict__":
            return self.attribute(owner, EVERY)
        if found is MISSING or name.startswith("__"):
            self.use(self._class_attribute(type(owner), name))
            self.use(found)
            # Such as `__name__` and `__dict__`, which come from the metaclass.
            return UNKNOWN if hasattr(type(owner), name) or found is MISSING else _unbound(found)
        return self._bound(found, None, owner)

    def _instance_attribute(self, owner: Any, name: str, is_store: bool) -> Any:
        kind = type(owner)
        if id(owner) in self.log.outside:
            self.meet(kind)
        in_class = lookup(kind, name)
        if not hasattr(type(in_class), "__set__") and (kind.__dictoffset__ or is_local(kind)):
            namespace = self.log.read(owner, getattr, "__dict__")
            value = self.item(namespace, name, is_store=is_store)
            if value is not UNKNOWN or is_store:
                return value
        found = self._class_attribute(kind, name)
        if found is MISSING and name == "__dict__" and is_local(kind):
            return self.log.read(owner, getattr, name)
        if is_native_field(found):
            return self._field(owner, found, name, is_store)
        if callable(found) and hasattr(type(found), "__objclass__"):
            return self._native_method(owner, name)
        return self._bound(found, owner, kind)

    def _field(self, owner: Any, descriptor: Any, name: str, is_store: bool) -> Any:
        if name in ("__dict__", "__class__"):
            return self.log.read(owner, getattr, name)
        value, again = (objects.through(owner, descriptor, MISSING) for _ in range(2))
        if not objects.is_same(value, again):  # it is computed
            self.use(owner)
            return UNKNOWN
        if read := self.log.touch(owner, objects.through, descriptor):
            read.label = name
            read.site = self.log.site if is_store else read.site
        return UNKNOWN if value is MISSING else value

    def _native_method(self, owner: Any, name: str) -> Any:
        if name in _ADDING and (base := objects.container_base(owner)) in _ADDABLE:
            if read := self.log.touch(owner, objects.contents, base):
                read.is_blind, read.site = id(owner) not in self._used, self.log.site
            return UNKNOWN
        return NativeMethod(owner, name)

    def _bound(self, found: Any, instance: Any, kind: type) -> Any:
        """Return what a class's attribute gives for an instance; with None, for the class."""
        if type(found) in (staticmethod, classmethod):
            function = self.log.read(found, getattr, "__func__")
            is_static = type(found) is staticmethod
            return function if is_static or not callable(function) else MethodType(function, kind)
        if type(found) is FunctionType:
            return found if instance is None else MethodType(found, instance)
        if found is not MISSING and not hasattr(type(found), "__get__"):
            return found
        self.use(found)
        if type(found) is not property and found is not MISSING:
            self.use(instance)
        return UNKNOWN

    def _class_attribute(self, kind: type, name: str, is_store: bool = False) -> Any:
        """Read a name in every class that could supply it, as `super()` may skip some."""
        if id(kind) in self._classes:
            for base in written_in_python(kind):
                namespace = self._namespaces.setdefault(id(base), vars(base))
                read = self.log.touch(self.log.anchor(namespace), MappingProxyType.get, name)
                if read and is_store:
                    read.site = self.log.site
        return lookup(kind, name)

    def meet(self, kind: type) -> None:
        """Note an outside class, whose methods may now be entered."""
        if id(kind) in self._classes or not written_in_python(kind):
            return
        self._classes.add(id(self.log.anchor(kind)))
        for base in written_in_python(kind):
            for name, value in vars(base).items():
                for function in functions_behind(value):
                    self._methods[id(function.__code__)].append((kind, name))
        self._add_candidate(kind)
        self.meet(type(kind))

    def _on_candidates(self, name: str, is_store: bool) -> None:
        if is_store:
            for owner in list(self._candidates):
                self.attribute(owner, name, is_store=True)
        elif name not in self._names:
            self._names.add(name)
            for owner in list(self._candidates):
                self._use_attribute(owner, name)

    def _add_candidate(self, owner: Any) -> None:
        self._candidates.append(owner)
        for name in list(self._names):
            self._use_attribute(owner, name)

    def _use_attribute(self, owner: Any, name: str) -> None:
        kind = owner if issubclass(type(owner), type) else type(owner)
        is_method = callable(found := lookup(kind, name)) and hasattr(found, "__objclass__")
        own = vars(owner) if type(owner).__dictoffset__ or is_local(type(owner)) else ()
        if name == EVERY or name in own or not (found is MISSING or is_method):
            self.use(self.attribute(owner, name))

    def item(self, owner: Any, key: Any, *, is_store: bool = False) -> Any:
        """Return `owner[key]`, or `UNKNOWN` if it is missing or code would have to run for it."""
        kind = type(owner)
        method = lookup(kind, "__setitem__" if is_store else "__getitem__")
        base = getattr(method, "__objclass__", None)
        is_known = is_immutable(key) or type(key) is type
        if is_known and base is not None and issubclass(base, dict):
            reader: objects.Reader = dict.get
        elif type(key) is int and base in (list, tuple):
            reader = objects.element
        elif kind is np.ndarray and is_index(key) and objects.is_array(owner) and not is_store:
            return self._part_of_array(owner, key)
        else:
            self.use(owner)
            self.use(key)
            return UNKNOWN
        if self.log.has_contents(owner):  # so the trace may have changed it since
            self.use(owner)
        elif (read := self.log.touch(owner, reader, key)) and is_store:
            read.site = self.log.site
        value = reader(owner, key, MISSING)
        if value is MISSING and issubclass(kind, defaultdict):
            self.use(self.log.read(owner, getattr, "default_factory"))
        return UNKNOWN if value is MISSING else value

    def _part_of_array(self, array: Any, key: Any) -> Any:
        """Compare the rows that are used on each call, and not all of a large table."""
        if read := self.log.touch(array, objects.part_of_array, key):
            self.use(read.value)
        return UNKNOWN

    def use_length(self, value: Any) -> None:
        """Note that a value goes to `len`, or is tested for truth."""
        if type(value) in (list, tuple, dict, set, deque) and not self.log.has_contents(value):
            self.log.touch(value, objects.length)
        else:
            self.use(value)

    def use(self, value: Any) -> None:
        """Note that a value goes where it is not followed, so that all of it may be read."""
        pending = [value]
        while pending:  # no recursion, since structures can be deep
            pending += self._parts(pending.pop())

    def _parts(self, value: Any) -> list[Any]:
        kind, log = type(value), self.log
        if kind is NativeMethod:
            if value.name in REFLECTIVE:
                self.attribute(value.owner, EVERY)
            return [value.owner]
        if id(value) in self._used or value is UNKNOWN:
            return []
        if source := volatile_source(value):
            log.report(Problem.VOLATILE, source)
            return []
        if kind is MethodType:
            return [log.read(value, getattr, name) for name in ("__self__", "__func__")]
        if kind is BuiltinMethodType and value.__name__ in REFLECTIVE:
            self._on_candidates(EVERY, False)
        if kind in (BuiltinMethodType, MethodWrapperType):
            is_function = type(value.__self__) is ModuleType
            return [] if is_function else [log.read(value, getattr, "__self__")]
        if id(value) not in log.outside or value is vars(builtins) or _is_output(value):
            return []
        self._used.add(id(value))
        return self._parts_of_outside(value)

    def _parts_of_outside(self, value: Any) -> list[Any]:
        kind, log = type(value), self.log
        if kind in ProxyTypes:
            return [log.read(value, objects.referent)]
        if issubclass(kind, type):
            self.meet(value)
        elif objects.is_random_generator(value):
            log.touch(value, objects.generator_state)
        elif is_native_iterator(kind) or (is_opaque(kind) and hasattr(kind, "__next__")):
            log.advanced(value)
            return []
        elif not issubclass(kind, TensorBase) and objects.is_array(value):
            self._elements(value)
            return self._parts_of_opaque(value) if kind is not np.ndarray else []
        elif _is_transformed(value):
            return [log.read(value, getattr, "__wrapped__")]
        elif is_opaque(kind) and kind is not np.ndarray:
            return self._parts_of_opaque(value)
        elif kind in (attrgetter, methodcaller):
            self.named_attributes(value.__reduce__()[1])
        elif kind is CACHED_FUNCTION:
            return self._cached(value)
        elif issubclass(kind, partial):
            return [log.read(value, getattr, name) for name in ("func", "args", "keywords")]
        if not issubclass(kind, type) and (kind.__dictoffset__ or not is_native(kind)):
            self.meet(kind)
            self._add_candidate(value)
        return self._contents(value)

    def _parts_of_opaque(self, value: Any) -> list[Any]:
        """NumPy's own classes keep a user's data and functions, as a masked array does."""
        kind = type(value)
        self._watch_torch(kind.__module__)
        if kind is np.vectorize:
            return [self.log.read(value, getattr, "pyfunc")]
        if (package(kind.__module__), kind.__name__) == ("vkt", "custom_vjp"):
            return [self.log.read(value, getattr, name) for name in ("_function", "_rule")]
        if kind is np.ufunc:
            functions = [each for each in gc.get_referents(value) if type(each) is FunctionType]
            return list(map(self.log.anchor, functions))
        has_data = (
            package(kind.__module__) == "numpy" and kind.__dictoffset__ and not is_native(kind)
        )
        return [self.log.read(value, getattr, "__dict__")] if has_data else []

    def named_attributes(self, names: Any) -> None:
        for name in names:
            for each in name.split(".") if type(name) is str else [EVERY]:
                self._on_candidates(each, False)

    def _contents(self, value: Any) -> list[Any]:
        base = objects.container_base(value)
        read = base and self.log.touch(value, objects.contents, base)
        if not read:
            return []
        read.is_blind = False
        return self.log.add_items(read)

    def _elements(self, value: Any) -> None:
        array = as_array(value)
        self._array_bytes += array.nbytes
        if self._array_bytes > _MAX_ARRAY_BYTES:
            self.log.report(Problem.LIMIT, f"over {_MAX_ARRAY_BYTES >> 20} MiB of host arrays")
        else:
            self.log.touch(value, objects.matches, snapshot(array))

    def _cached(self, function: Any) -> list[Any]:
        """Return the results that `lru_cache` keeps. That it keeps more is no change of state."""
        wrapped = self.log.read(function, getattr, "__wrapped__")
        self.cached_code |= {id(each.__code__): function for each in functions_behind(wrapped)}
        held = [each for each in gc.get_referents(function) if each is not vars(function)]
        table = next((each for each in reversed(held) if type(each) is dict), {})
        results = [*(each for each in held if each is not table), *table.values()]
        return [self.kept(each) for each in results if not is_native_code(each)]

    def kept(self, result: Any) -> Any:
        """Note a result that a cache keeps, and that the user may change from outside."""
        is_ours = package(type(result).__module__) == "vkt"
        return UNKNOWN if is_ours else self.log.anchor(result)


def is_index(key: Any) -> bool:
    """Tell whether this is a known key for NumPy's basic indexing."""
    if type(key) in (tuple, slice):
        return all(map(is_index, key if type(key) is tuple else (key.start, key.stop, key.step)))
    return type(key) is int or key is None or key is ...


def _is_transformed(value: Any) -> bool:
    """Tell whether this is what `jit` or `grad` has made of a user's callable."""
    module = value.__globals__.get("__name__") if type(value) is FunctionType else ""
    return str(module).startswith("vkt._transforms") and "__wrapped__" in vars(value)


def _unbound(found: Any) -> Any:
    return UNKNOWN if hasattr(type(found), "__get__") and not callable(found) else found


def _is_output(value: Any) -> bool:
    return value is sys.stdout or value is sys.stderr
