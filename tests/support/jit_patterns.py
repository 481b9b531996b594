"""Ordinary ways for models, optimisers and simulations to use Python's state.

A pattern takes `jit`, or a function that does nothing, and returns what a program would observe.
"""

import argparse
import array
import configparser
import contextlib
import contextvars
import copy
import dataclasses
import datetime
import enum
import functools
import hashlib
import heapq
import importlib
import io
import itertools
import json
import logging
import math
import operator
import os
import queue
import random
import re
import sys
import tempfile
import threading
import time
import types
import typing
import warnings
import weakref
from collections import ChainMap, Counter, OrderedDict, UserDict, defaultdict, deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from unittest import mock

import numpy as np

import vkt

READS = {}  # the caller changes what the function reads: it is right, silent, and traced twice
PURE = {}  # nothing that it reads changes: it is right, silent, and traced once
FILLS = {}  # it fills a cache: it is right and silent
CHANGES = {}  # it changes what it reads: it is right, and warns once
WARNS = {}  # a replay differs, and it warns once
ESCAPES = {}  # state inside compiled code, which only VKT_JIT=check finds

GAIN = 1


def into(table):
    return lambda pattern: table.setdefault(pattern.__name__, pattern)


def vector():
    return vkt.asarray([1.0, 2.0, 3.0])


def around(f, change, *arguments):
    """Call twice, so that there is a replay, and twice more after a change."""
    x = vector()
    before = [f(x, *arguments).tolist() for _ in range(2)]
    change()
    return before + [f(x, *arguments).tolist() for _ in range(2)]


def repeated(f, *arguments):
    return around(f, lambda: None, *arguments)


class Box:
    def __init__(self, **fields):
        vars(self).update(fields)


class Slotted:
    __slots__ = ("gain",)

    def __init__(self, gain):
        self.gain = gain


@dataclasses.dataclass
class Options:
    gain: int = 1
    step: int = 0


@dataclasses.dataclass(frozen=True)
class Frozen:
    gain: int = 1


class Mode(enum.Enum):
    TRAIN = 1
    EVAL = 5


class Config:
    def __init__(self):
        self._values = {"gain": 1}

    def __getitem__(self, key):
        return self._values[key]

    def __setitem__(self, key, value):
        self._values[key] = value


class AttributeDict(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__


class Module:
    """As PyTorch's does, it keeps parameters and children in tables of their own."""

    def __init__(self):
        object.__setattr__(self, "_members", {})
        self.training = True

    def __setattr__(self, name, value):
        if isinstance(value, (vkt.vTensor, Module)):
            self._members[name] = value
        else:
            super().__setattr__(name, value)

    def __getattr__(self, name):
        try:
            return self.__dict__["_members"][name]
        except KeyError:
            raise AttributeError(name) from None

    def __call__(self, *args, **kwargs):
        return self.forward(*args, **kwargs)

    def parameters(self):
        for member in self._members.values():
            yield from member.parameters() if isinstance(member, Module) else [member]


class Scale(Module):
    def __init__(self):
        super().__init__()
        self.weight = vkt.full(3, 2.0)

    def forward(self, x):
        return x * self.weight * (0.5 if self.training else 1)


class Network(Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = Scale(), Scale()

    def forward(self, x):
        return self.second(self.first(x))


def reading(make, read, change):
    def pattern(jit):
        state = make()
        return around(jit(lambda x: x * read(state)), lambda: change(state))

    return pattern


def item(key, value=5):
    return lambda state: operator.setitem(state, key, value)


def attribute(name="gain", value=5):
    return lambda state: setattr(state, name, value)


def gain_of(state):
    return state.gain


def called(function, *arguments):
    return function(*arguments)


def parsed():
    parser = configparser.ConfigParser()
    parser["model"] = {"gain": "1"}
    return parser


def local():
    state = threading.local()
    state.gain = 1
    return state


def matched(state):
    match state:
        case Options(gain=gain):
            return gain


def with_weak_reference():
    target = Box(gain=1)
    return Box(target=target, weak=weakref.ref(target), proxy=weakref.proxy(target))


def weakly_keyed():
    key = Box()
    return key, weakref.WeakKeyDictionary({key: 1})


def ones(shape=3):
    return np.ones(shape, "f4")


def box(**fields):
    return lambda: Box(**copy.deepcopy(fields))


def table(**entries):
    return lambda: copy.deepcopy(entries)


# What to make, how the function reads a number from it, and how the caller changes that.
_READINGS = {
    "a dict's item": (table(a=1), lambda s: s["a"], item("a")),
    "dict.get": (table(a=1), lambda s: s.get("a"), item("a")),
    "a key that appears": (dict, lambda s: s.get("a", 1), item("a")),
    "a key that goes": (table(a=5), lambda s: s.get("a", 1), dict.clear),
    "a test for a key": (dict, lambda s: 1 + ("a" in s), item("a")),
    "a computed key": (table(a1=1), lambda s: s["a" + str(len(s))], item("a1")),
    "a dict's values": (table(a=1, b=2), lambda s: sum(s.values()), item("a")),
    "a list's truth": (list, lambda s: 1 if not s else 5, lambda s: s.append(0)),
    "a dict's length": (table(a=1), len, item("b")),
    "nested dicts": (table(a={"b": [1]}), lambda s: s["a"]["b"][0], lambda s: item(0)(s["a"]["b"])),
    "a dict as keywords": (table(gain=1), lambda s: Options(**s).gain, item("gain")),
    "a merged dict": (table(a=1), lambda s: ({"b": 2} | s)["a"], item("a")),
    "one entry of 148": (lambda: dict.fromkeys(range(148), 1), lambda s: s[147], item(147, 10)),
    "a list of 5,000": (lambda: [1] * 5000, sum, item(4000)),
    "the last item": (lambda: [1], lambda s: s[-1], lambda s: s.append(5)),
    "a slice of a list": (lambda: [1, 2], lambda s: s[1:][0], item(1)),
    "an int that becomes a float": (lambda: [1], lambda s: 1 + (type(s[0]) is int), item(0, 1.0)),
    "the sign of a zero": (lambda: [0.0], lambda s: math.copysign(1, s[0]), item(0, -0.0)),
    "a set": (lambda: {1}, lambda s: 1 + (5 in s), lambda s: s.add(5)),
    "a deque": (lambda: deque([1], 1), lambda s: s[0], lambda s: s.append(5)),
    "a defaultdict": (lambda: defaultdict(int, a=1), lambda s: s["a"], item("a")),
    "a Counter": (Counter, lambda s: 1 + s["a"], item("a")),
    "a ChainMap": (lambda: ChainMap({}, {"a": 1}), lambda s: s["a"], item("a")),
    "a UserDict": (lambda: UserDict(a=1), lambda s: s["a"], item("a")),
    "an order": (
        lambda: OrderedDict(a=1, b=5),
        lambda s: next(iter(s.values())),
        lambda s: s.move_to_end("a"),
    ),
    "a mapping proxy": (
        lambda: (own := {"a": 1}, MappingProxyType(own)),
        lambda s: s[1]["a"],
        lambda s: item("a")(s[0]),
    ),
    "a view of a dict": (
        lambda: (own := {"a": 1}, own.values()),
        lambda s: sum(s[1]),
        lambda s: item("a")(s[0]),
    ),
    "a stored dict.get": (
        lambda: (own := {"a": 1}, own.get),
        lambda s: s[1]("a"),
        lambda s: item("a")(s[0]),
    ),
    "dict.get, bound inside": (table(a=1), lambda s: called(s.get, "a"), item("a")),
    "dict.get, mapped": (table(a=1), lambda s: sum(map(s.get, "a")), item("a")),
    "a bound __getitem__": (lambda: [1], lambda s: called(s.__getitem__, 0), item(0)),
    "a weak dict": (weakly_keyed, lambda s: s[1][s[0]], lambda s: item(s[0])(s[1])),
    "JSON": (table(a=[1]), lambda s: json.loads(json.dumps(s))["a"][0], item("a", [5])),
    "a class's own __getitem__": (Config, lambda s: s["gain"], item("gain")),
    "a dict with attributes": (lambda: AttributeDict(gain=1), gain_of, attribute()),
    "a ConfigParser": (
        parsed,
        lambda s: s.getint("model", "gain"),
        lambda s: s.set("model", "gain", "5"),
    ),
    "an attribute": (box(gain=1), gain_of, attribute()),
    "a slot": (lambda: Slotted(1), gain_of, attribute()),
    "a SimpleNamespace": (lambda: SimpleNamespace(gain=1), gain_of, attribute()),
    "parsed arguments": (lambda: argparse.Namespace(gain=1), gain_of, attribute()),
    "a thread's own value": (local, gain_of, attribute()),
    "getattr": (box(gain=1), lambda s: getattr(s, "gain", 0), attribute()),
    "getattr of a built name": (box(w1=1), lambda s: getattr(s, "w" + str(1)), attribute("w1")),
    "getattr's default": (Box, lambda s: getattr(s, "gain", 1), attribute()),
    "hasattr": (Box, lambda s: 1 + hasattr(s, "gain"), attribute()),
    "vars": (box(gain=1), lambda s: sum(vars(s).values()), attribute()),
    "__dict__": (box(gain=1), lambda s: s.__dict__["gain"], attribute()),
    "attrgetter": (box(gain=1), operator.attrgetter("gain"), attribute()),
    "attrgetter, made inside": (
        box(gain=1),
        lambda s: sum(map(operator.attrgetter("gain"), [s])),
        attribute(),
    ),
    "a format string": (box(gain=1), lambda s: int("{0.gain}".format(s)), attribute()),  # noqa: UP030, UP032
    "an object from a call": (box(gain=1), lambda s: max([s], key=id).gain, attribute()),
    "a stored method": (
        lambda: (own := Config(), own.__getitem__),
        lambda s: s[1]("gain"),
        lambda s: item("gain")(s[0]),
    ),
    "a callback of re's": (
        box(gain=1),
        lambda s: int(re.sub("a", lambda _: str(s.gain), "a")),
        attribute(),
    ),
    "a shallow copy": (box(gain=1), lambda s: copy.copy(s).gain, attribute()),
    "a deep copy": (box(a=[1]), lambda s: copy.deepcopy(s).a[0], lambda s: item(0)(s.a)),
    "asdict": (Options, lambda s: dataclasses.asdict(s)["gain"], attribute()),
    "replace": (Options, lambda s: dataclasses.replace(s, step=1).gain, attribute()),
    "a dataclass's equality": (Options, lambda s: 1 + (s == Options()), attribute()),
    "a match statement": (Options, matched, attribute()),
    "an object made inside": (box(gain=1), lambda s: Box(inner=s).inner.gain, attribute()),
    "a comprehension": (
        lambda: [Box(gain=1), Box(gain=1)],
        lambda s: math.prod([each.gain for each in s]),
        lambda s: attribute()(s[1]),
    ),
    "a weak reference": (
        with_weak_reference,
        lambda s: s.weak().gain,
        lambda s: attribute()(s.target),
    ),
    "a weak proxy": (with_weak_reference, lambda s: s.proxy.gain, lambda s: attribute()(s.target)),
    "an enum": (box(mode=Mode.TRAIN), lambda s: s.mode.value, attribute("mode", Mode.EVAL)),
    "a Decimal": (box(a=Decimal(1)), lambda s: float(s.a), attribute("a", Decimal(5))),
    "a Fraction": (box(a=Fraction(1)), lambda s: float(s.a), attribute("a", Fraction(5))),
    "a new frozen dataclass": (box(a=Frozen()), lambda s: s.a.gain, attribute("a", Frozen(5))),
    "identity": (
        lambda: Box(a=[], b=[]),
        lambda s: 1 + (s.a is s.b),
        lambda s: setattr(s, "a", s.b),
    ),
    "a class": (box(a=[]), lambda s: 1 + isinstance(s.a, list), attribute("a", {})),
    "a context variable": (
        lambda: contextvars.ContextVar("gain"),
        lambda s: s.get(1),
        lambda s: s.set(5),
    ),
    "an event": (threading.Event, lambda s: 1 + s.is_set(), lambda s: s.set()),
    "a partial's keywords": (
        lambda: functools.partial(lambda gain: gain, gain=1),
        lambda s: s(),
        lambda s: item("gain")(s.keywords),
    ),
    "a function's attribute": (lambda: lambda: 0, lambda s: getattr(s, "gain", 1), attribute()),
    "a function's defaults": (
        lambda: lambda gain=1: gain,
        lambda s: s(),
        attribute("__defaults__", (5,)),
    ),
    "a function's code": (
        lambda: lambda: 1,
        lambda s: s(),
        attribute("__code__", (lambda: 5).__code__),
    ),
    "an array": (ones, lambda s: s, item(0)),
    "an array's element": (ones, lambda s: float(s[1]), item(1)),
    "an array's row": (lambda: ones((4, 3)), lambda s: s[2], item(2)),
    "a slice of an array": (lambda: ones(6), lambda s: s[1:4], item(2)),
    "an array's flat": (ones, lambda s: float(s.flat[1]), item(1)),
    "nditer": (ones, lambda s: sum(map(float, np.nditer(s))), item(1)),
    "a record": (lambda: np.ones(1, [("a", "f4")])[0], lambda s: float(s["a"]), item("a")),
    "a mask": (
        lambda: np.ma.array(ones(), mask=[0, 0, 1]),
        lambda s: float(s.sum()),
        item(0, np.ma.masked),
    ),
    "an array's mean": (ones, lambda s: s.mean(), item(0)),
    "arithmetic on an array": (ones, lambda s: vkt.asarray(np.sqrt(s) + 1), item(0)),
    "a view of an array": (lambda: ones(6)[::2], lambda s: s, lambda s: item(0)(s.base)),
    "an array's length": (box(a=ones()), lambda s: s.a.shape[0], attribute("a", ones(5))),
    "an array of objects": (lambda: np.array([1], object), lambda s: s[0], item(0)),
    "a bytearray": (lambda: bytearray([1]), lambda s: s[0], item(0)),
    "an array.array": (lambda: array.array("f", [1, 1, 1]), np.asarray, item(0)),
    "a list that is uploaded": (lambda: [1.0, 1.0, 1.0], vkt.asarray, item(0)),
    "tensors in a list": (
        lambda: [vector()],
        lambda s: vkt.stack(s)[0],
        lambda s: item(0, -s[0])(s),
    ),
    "a callback of NumPy's": (
        box(gain=1),
        lambda s: float(np.vectorize(lambda v: v * s.gain)(1)),
        attribute(),
    ),
}
READS.update({name: reading(*parts) for name, parts in _READINGS.items()})


@into(READS)
def a_base_class(jit):
    class Base:
        def forward(self, x):
            return x * self.gain

    class Derived(Base):
        @jit
        def forward(self, x):
            return super().forward(x)

    model = Derived()
    model.gain = 1
    return around(model.forward, lambda: attribute()(model))


@into(READS)
def a_default_argument(jit):
    cfg = {"s": 1}
    return around(jit(lambda x, cfg=cfg: x * cfg["s"]), lambda: item("s")(cfg))


@into(READS)
def a_keyword_default(jit):
    cfg = {"s": 1}
    return around(jit(lambda x, *, cfg=cfg: x * cfg["s"]), lambda: item("s")(cfg))


def layered(read, change):
    def pattern(jit):
        factor = [1]

        class Base:
            gain = 1

            @classmethod
            def of_class(cls):
                return cls.gain

            @staticmethod
            def static():
                return factor[0]

            @property
            def computed(self):
                return factor[0]

            def method(self):
                return 1

            def __len__(self):
                return factor[0]

            def __iter__(self):
                yield factor[0]

            def __rmul__(self, other):
                return other * factor[0]

            def __enter__(self):
                return factor[0]

            def __exit__(self, *_):
                return False

            def __array__(self, dtype=None, copy=None):
                return np.array(factor, "f4")

        class Derived(Base):
            def inherited(self):
                return super().gain

        layer = Derived()
        return around(jit(lambda x: x * read(layer)), lambda: change(layer, Base, factor))

    return pattern


def entered(manager):
    with manager as value:
        return value


def in_base(name, value):
    return lambda _, base, __: setattr(base, name, value)


def in_closure(_, __, factor):
    factor[0] = 5


_LAYERS = {
    "a base's attribute": (gain_of, in_base("gain", 5)),
    "a class's attribute, hidden": (gain_of, lambda layer, *_: attribute()(layer)),
    "an attribute of type()": (lambda s: type(s).gain, in_base("gain", 5)),
    "a class's __dict__": (lambda s: type(s).__base__.__dict__["gain"], in_base("gain", 5)),
    "an attribute of super()": (lambda s: s.inherited(), in_base("gain", 5)),
    "a new instance's class": (lambda s: type(s)().gain, in_base("gain", 5)),
    "a class method": (lambda s: s.of_class(), in_base("gain", 5)),
    "a static method": (lambda s: s.static(), in_closure),
    "a property": (lambda s: s.computed, in_closure),
    "a patched method": (lambda s: s.method(), in_base("method", lambda _: 5)),
    "a method, hidden": (lambda s: s.method(), lambda s, *_: setattr(s, "method", lambda: 5)),
    "__len__": (len, in_closure),
    "a patched __len__": (len, in_base("__len__", lambda _: 5)),
    "__iter__": (sum, in_closure),
    "__rmul__": (lambda s: 2 * s, in_closure),
    "__enter__": (entered, in_closure),
    "__array__": (lambda s: vkt.asarray(np.asarray(s)), in_closure),
}
READS.update({name: layered(*parts) for name, parts in _LAYERS.items()})


def global_read(read):
    def pattern(jit):
        with mock.patch.dict(globals(), GAIN=1), mock.patch.dict(os.environ, VKT_TEST_GAIN="1"):

            def change():
                globals()["GAIN"], os.environ["VKT_TEST_GAIN"] = 5, "5"

            return around(jit(lambda x: x * read()), change)

    return pattern


def imported():
    import jit_patterns

    return jit_patterns.GAIN


def imported_from():
    from jit_patterns import GAIN

    return GAIN


def in_a_class_body():
    class Local:
        gain = GAIN

    return Local.gain


_GLOBALS = {
    "a global": lambda: GAIN,
    "globals()": lambda: globals()["GAIN"],
    "sys.modules": lambda: sys.modules[__name__].GAIN,
    "an import": imported,
    "an import of a name": imported_from,
    "import_module": lambda: importlib.import_module(__name__).GAIN,
    "eval": lambda: eval("GAIN"),
    "a class's body": in_a_class_body,
    "the environment": lambda: int(os.environ["VKT_TEST_GAIN"]),
    "getenv": lambda: int(os.getenv("VKT_TEST_GAIN")),
}
READS.update({name: global_read(read) for name, read in _GLOBALS.items()})


@into(READS)
def a_module_of_settings(jit):
    settings = types.ModuleType("settings")
    settings.gain = 1
    return around(jit(lambda x: x * settings.gain), lambda: attribute()(settings))


@into(READS)
def an_enclosing_variable_in_a_nested_function(jit):
    gain = 1

    def change():
        nonlocal gain
        gain = 5

    return around(jit(lambda x: sum(x * gain for _ in range(2))), change)


@into(READS)
def a_decorated_helper(jit):
    cfg = {"s": 1}

    @contextlib.contextmanager
    def scale():
        yield cfg["s"]

    return around(jit(lambda x: x * entered(scale())), lambda: item("s")(cfg))


@into(READS)
def a_jitted_helper(jit):
    cfg = {"s": 1}
    inner = jit(lambda x: x * cfg["s"])
    return around(jit(lambda x: inner(x) + 1), lambda: item("s")(cfg))


@into(READS)
def a_cached_settings_object(jit):
    settings = functools.cache(Options)
    settings()
    return around(jit(lambda x: x * settings().gain), lambda: attribute()(settings()))


@into(READS)
def a_settings_object_that_the_trace_caches(jit):
    settings = functools.lru_cache(4)(lambda: {"s": 1})
    return around(jit(lambda x: x * settings()["s"]), lambda: item("s")(settings()))


@into(READS)
def an_object_as_an_argument(jit):
    cfg = Box(gain=1)
    return around(jit(lambda x, cfg: x * cfg.gain), lambda: attribute()(cfg), cfg)


@into(READS)
def an_object_in_a_list_of_arguments(jit):
    cfg = Slotted(1)
    return around(jit(lambda x, cfgs: x * cfgs[0].gain), lambda: attribute()(cfg), [cfg])


@into(READS)
def a_callable_object(jit):
    model = Network()
    return around(jit(model), lambda: setattr(model.second, "training", False))


@into(READS)
def a_replaced_parameter(jit):
    model = Network()
    return around(jit(model.forward), lambda: setattr(model.first, "weight", vector()))


@into(READS)
def a_learning_rate_schedule(jit):
    model, groups = Network(), [{"lr": 0.5}]

    def step(x):
        for group in groups:
            for parameter in model.parameters():
                parameter -= group["lr"] * x
        return model(x)

    return around(jit(step), lambda: item("lr", 0.25)(groups[0]))


@into(READS)
def weights_in_a_large_dict(jit):
    weights = {f"h.{i}.w": vkt.ones(3) for i in range(148)}
    f = jit(lambda x: x * weights["h.147.w"])
    return around(f, lambda: item("h.147.w", vkt.full(3, 10.0))(weights))


@into(READS)
def a_function_with_over_256_names(jit):
    names = [f"a{k}" for k in range(300)]
    state = Box(**dict.fromkeys(names, 1))
    f = eval(f"lambda x: x * sum([{', '.join(f's.{name}' for name in names)}])", {"s": state})
    return around(jit(f), lambda: attribute("a299")(state))


def ignoring(make, read, change=lambda _: None):
    """Like `reading`, but the change is to something that the function does not read."""
    return reading(make, read, change)


def scaled(x, gain):
    return x * gain


@functools.singledispatch
def dispatched(value):
    return 2


def nested_scope(state):
    state.depth += 1
    state.stack.append("layer")
    try:
        return state.depth
    finally:
        state.depth -= 1
        state.stack.pop()


def chatty(_):
    logging.getLogger("model").debug("gain %d", 2)
    with warnings.catch_warnings(), contextlib.suppress(KeyError), np.errstate(all="ignore"):
        print(end="")
        return 2


def locked(state):
    with state.lock:
        return state.gain


def built(_):
    layers = defaultdict(list)
    for k in range(3):
        layers["all"].append(Box(gain=k, slotted=Slotted(k), options=Options(k), frozen=Frozen(k)))
    return sum(each.gain + each.slotted.gain + each.frozen.gain for each in layers["all"])


Pair = namedtuple("Pair", "gain step")
_cached_gain = functools.lru_cache(lambda n: n**0.5)
_cached_table = functools.cache(lambda n: np.arange(n, dtype="f4"))

_IGNORED = {
    "another item": (table(a=1, step=0), lambda s: s["a"] + s.get("a"), item("step")),
    "another attribute": (Options, gain_of, attribute("step")),
    "a branch not taken": (Options, lambda s: s.gain if s.gain else s.step, attribute("step")),
    "an f-string's attribute": (box(w1=1, n=1), lambda s: getattr(s, f"w{s.n}"), attribute("step")),
    "a log beside it": (box(gain=1, log=[]), gain_of, lambda s: s.log.append(1)),
    "a list's items, for its length": (lambda: [1], lambda s: len(s) if s else 0, item(0)),
    "a dict's items, for its class": (table(a=1), lambda s: isinstance(s, dict), item("a")),
    "another slice": (lambda: ones(6), lambda s: s[1:4], item(5)),
    "a dataclass made inside": (Box, lambda _: dataclasses.make_dataclass("Made", ["a"])(2).a),
    "a named tuple made inside": (Box, lambda _: namedtuple("Made", "a")(2).a),
    "another row": (lambda: ones((4, 3)), lambda s: s[2], item(1)),
    "an array's elements, for its shape": (ones, lambda s: s.shape[0], item(0)),
    "an equal float": (box(gain=0.5), gain_of, attribute("gain", float("0.5"))),
    "an equal list": (box(sizes=[1, 2]), lambda s: sum(s.sizes), attribute("sizes", [1, 2])),
    "an equal array": (box(a=ones()), lambda s: s.a, attribute("a", ones())),
    "an equal named tuple": (box(a=Pair(1, 2)), lambda s: s.a.gain, attribute("a", Pair(1, 2))),
    "a NaN": (box(a=math.nan), lambda s: math.isnan(s.a), attribute("a", float("nan"))),
    "an unused generator": (
        lambda: Box(gain=2, rng=random.Random(0), batches=iter([1])),
        lambda s: scaled(s.gain, bool(s.rng is not None and s.batches is not None)),
        lambda s: s.rng.random(),
    ),
    "the same value stored": (box(gain=2), lambda s: setattr(s, "gain", 2) or s.gain),
    "a change that is undone": (box(depth=0, stack=[]), nested_scope),
    "objects made inside": (Box, built),
    "a seeded generator made inside": (Box, lambda _: np.random.default_rng(0).random()),
    "Python's seeded generator": (Box, lambda _: random.Random(0).gauss(0, 1)),
    "lru_cache": (Box, lambda _: _cached_gain(7), lambda _: _cached_gain(time.time())),
    "a cached table": (Box, lambda _: _cached_table(3)),
    "singledispatch": (Box, lambda s: dispatched(type("New", (), {})())),
    "logging and printing": (Box, chatty),
    "a lock": (lambda: Box(gain=2, lock=threading.Lock()), locked),
    "regular expressions": (Box, lambda _: int(re.sub(r"[a-z]{2,9}", "", "ab2"))),
    "types": (Box, lambda s: typing.cast(int, 2) + isinstance(s, typing.Sized) + Mode(5).value),
    "Python's library": (
        box(a=[3, 1, 2]),
        lambda s: (
            functools.reduce(operator.mul, itertools.chain(s.a, heapq.nsmallest(2, s.a)))
            + float(Fraction(1, 2))
            + len(Counter(s.a))
            + len(Path("a/b").parts)
        ),
    ),
    "lazy names": (Box, lambda _: np.linalg.norm([3, 4]).item() * vkt.bfloat16.itemsize),
    "a deep copy of settings": (box(a=[1]), lambda s: copy.deepcopy(s).a[0]),
    "a model made inside": (Box, lambda _: Network()(vector())),
    "a model outside": (Network, lambda s: s(vector()) + sum(s.parameters())),
}
PURE.update({name: ignoring(*parts) for name, parts in _IGNORED.items()})


@into(PURE)
def state_in_tensors(jit):
    optimizer = Box(step=vkt.asarray(0), state={"moment": vkt.zeros(3), "epoch": 0})
    rng = vkt.random.default_rng(0)

    def update(x):
        optimizer.step += 1
        optimizer.state["moment"] += x * rng.integers(9, size=3)
        return optimizer.state["moment"] * optimizer.step

    return around(jit(update), lambda: item("epoch")(optimizer.state))


@into(PURE)
def fresh_equal_arguments(jit):
    f = jit(lambda x, cfg, method: method(x) * cfg.gain)
    model = Scale()
    return [f(vector(), Frozen(2), model.forward).tolist() for _ in range(3)]


@into(PURE)
def a_returned_array_that_the_caller_changes(jit):
    f, seen = jit(lambda x: (x + 1, np.zeros(2), set())), []
    for k in range(3):
        _, counts, names = f(vector())
        counts += 1
        names.add(k)
        seen.append((counts.tolist(), names))
    return seen


@into(PURE)
def a_namespace_of_results(jit):
    f = jit(lambda x: SimpleNamespace(loss=x.sum(), parts=[x + 1]))
    results = [f(vector() * k) for k in range(3)]
    return [(each.loss.item(), each.parts[0].tolist()) for each in results]


@into(PURE)
def a_returned_list_and_view_from_outside(jit):
    sizes, array, seen = [1], ones(4), []
    f = jit(lambda x: (x + 1, sizes, array[1:]))
    for _ in range(3):
        _, same, view = f(vector())
        seen.append((same is sizes, np.shares_memory(view, array), view.tolist()))
    return seen


@into(FILLS)
def a_lazy_default(jit):
    class Layer:
        scale = None

        @jit
        def __call__(self, x):
            if self.scale is None:
                self.scale = 2.0
            return x * self.scale

    layer = Layer()
    first = layer(vector()).tolist()
    layer.scale = 10
    return first, around(layer, lambda: attribute("scale", None)(layer))


@into(FILLS)
def a_cached_property(jit):
    class Rotary:
        base = 2

        @functools.cached_property
        def table(self):
            return vkt.arange(3) * self.base

    rotary = Rotary()

    def change():
        rotary.base = 5
        del rotary.table

    return around(jit(lambda x: x * rotary.table), change)


@into(FILLS)
def a_memo(jit):
    masks = {}
    f = jit(lambda x: x * masks.setdefault(x.shape, [1.0, 0.0, 1.0])[0])
    return around(f, lambda: item(0)(masks[3,]))


@into(FILLS)
def a_returned_object(jit):
    f, seen = jit(lambda x: Box(count=0)), []
    for _ in range(3):
        result = f(vector())
        result.count += 1
        seen.append(result.count)
    return seen


@into(CHANGES)
def a_key_value_cache(jit):
    class Cache:
        def __init__(self):
            self.k, self.pos = vkt.zeros(4), 0

        @jit
        def append(self, v):
            self.k[self.pos] = v
            self.pos += 1

    cache = Cache()
    for v in 1.0, 2.0, 3.0, 4.0:
        cache.append(vkt.asarray(v))
    return cache.k.tolist(), cache.pos


def changing(make, advance):
    def pattern(jit):
        state = make()
        return repeated(jit(lambda x: x * advance(state)))

    return pattern


def counted(state):
    state.gain += 1
    return state.gain


def counted_item(state):
    state["t"] += 1
    return 1 - 0.9 ** state["t"]


def counted_on_class(state):
    type(state).calls += 1
    return state.calls


def rebound(state):
    state.mean = 0.5 * state.mean + 1
    return state.mean


def swapped(state):
    state.old, state.new = state.new, state.old
    return state.old


def counter():
    count = 0

    def advance():
        nonlocal count
        count += 1
        return count

    return advance


def filled_queue():
    items = queue.Queue()
    for k in range(4):
        items.put(k)
    return items


def written(state):
    state += 1
    return state


_CHANGES = {
    "a count of steps": (Options, counted),
    "a count in a slot": (lambda: Slotted(0), counted),
    "Adam's step": (table(t=0), counted_item),
    "a count in a defaultdict": (lambda: defaultdict(int, t=0), counted_item),
    "a count on a class": (lambda: type("Layer", (Box,), {"calls": 0})(name="a"), counted_on_class),
    "a count in a closure": (counter, lambda s: s()),
    "setattr": (Options, lambda s: setattr(s, "gain", s.gain + 1) or s.gain),
    "a running mean": (lambda: Box(mean=vector()), rebound),
    "a module's buffer": (Scale, lambda s: setattr(s, "weight", s.weight + 1) or s.weight),
    "double buffering": (lambda: Box(old=vector(), new=-vector()), swapped),
    "a stack": (lambda: [1, 2, 3, 4], lambda s: s.pop()),
    "a heap": (lambda: [1, 2, 3, 4], heapq.heappop),
    "a growing list": (list, lambda s: s.append(1) or len(s)),
    "a rotating deque": (lambda: deque([1, 2, 3]), lambda s: s.rotate() or s[0]),
    "a queue": (filled_queue, lambda s: s.get()),
    "a list's iterator": (lambda: iter([1, 2, 3, 4]), next),
    "itertools.count": (itertools.count, next),
    "itertools.cycle": (lambda: itertools.cycle([1, 2]), lambda s: s.__next__()),
    "a generator of batches": (lambda: (ones() * k for k in range(4)), next),
    "an iterator in a dict": (lambda: {"a1": iter(range(4))}, lambda s: next(s["a" + str(1)])),
    "an open file": (lambda: io.StringIO("1\n2\n3\n4\n"), lambda s: int(s.readline())),
    "an array, in place": (ones, written),
    "NumPy's generator": (lambda: np.random.default_rng(0), lambda s: s.random(3, "f4")),
    "NumPy's RandomState": (lambda: np.random.RandomState(0), lambda s: s.rand()),
    "NumPy's global generator": (lambda: np.random.seed(0), lambda _: np.random.rand()),  # noqa: NPY002
    "Python's generator": (lambda: random.Random(0), lambda s: s.uniform(1, 2)),
    "Python's global generator": (lambda: random.seed(0), lambda _: random.random()),
    "random.uniform": (lambda: random.seed(0), lambda _: random.uniform(1, 2)),
    "random.randint": (lambda: random.seed(0), lambda _: random.randint(1, 999)),
    "a generator's stored method": (lambda: random.Random(0).gauss, lambda s: s(0, 1)),
    "a stored list.pop": (lambda: [1, 2, 3, 4].pop, called),
    "NumPy's iterator": (lambda: np.arange(4.0).flat, lambda s: float(next(s))),
    "a host seed for vkt": (
        lambda: random.Random(0),
        lambda s: vkt.random.default_rng(s.getrandbits(9)).random(3),
    ),
}
CHANGES.update({name: changing(*parts) for name, parts in _CHANGES.items()})


@into(CHANGES)
def a_global_count(jit):
    def step(x):
        global GAIN
        GAIN += 1
        return x * GAIN

    with mock.patch.dict(globals(), GAIN=1):
        return repeated(jit(step))


@into(CHANGES)
def simulated_time(jit):
    world, log = Box(time=0.0), {"last": 0.0}

    def step(x, dt):
        world.time += dt
        log["last"] = {"steps": [dt]}
        return x * world.time

    return repeated(jit(step), 0.25), json.dumps([world.time, log]), type(world.time)


@into(CHANGES)
def a_stored_flag(jit):
    state = Box(dirty=False)
    f, seen = jit(lambda x: setattr(state, "dirty", True) or x + 1), []
    for _ in range(3):
        f(vector()), f(vector())
        seen.append(state.dirty)
        state.dirty = False
    return seen


@into(CHANGES)
def a_file_that_is_read(jit):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gain")
        path.write_text("1")
        return around(jit(lambda x: x * int(path.read_text())), lambda: path.write_text("5"))


@into(CHANGES)
def a_batch_that_numpy_loads(jit):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "batch.npy"), ones())
        return around(jit(lambda x: x * np.load(path)), lambda: np.save(path, ones() * 5))


@into(CHANGES)
def work_on_another_thread(jit):
    state = Box(gain=1)
    with ThreadPoolExecutor(1) as pool:
        f = jit(lambda x: x * pool.submit(gain_of, state).result())
        return around(f, lambda: attribute()(state))


def volatile(read):
    def pattern(jit):
        f = jit(lambda x: (x + 1, read()))
        values = [(f(vector())[1], time.sleep(0.02))[0] for _ in range(2)]
        return values[0] != values[1]

    return pattern


_VOLATILE = {
    "the clock": time.perf_counter,
    "the date": lambda: datetime.datetime.now().isoformat(),
    "the system's entropy": lambda: os.urandom(8),
    "NumPy's generator with no seed": lambda: np.random.default_rng().random(),
    "Python's generator with no seed": lambda: random.Random().random(),
}
CHANGES.update({name: volatile(read) for name, read in _VOLATILE.items()})


@into(WARNS)
def a_log_that_is_only_appended_to(jit):
    shapes = []
    repeated(jit(lambda x: shapes.append(x.shape) or x + 1))
    return shapes


@into(WARNS)
def a_list_past_the_limit(jit):
    values = [1] * 1_000_001
    return around(jit(lambda x: x * max(values)), lambda: item(0)(values))


@into(ESCAPES)
def a_setting_inside_numpy(jit):
    with np.errstate(over="ignore"):
        f = jit(lambda x: x * len(np.geterr()["over"]))
        return around(f, lambda: np.seterr(over="warn"))


@into(ESCAPES)
def a_level_of_logging(jit):
    logger = logging.Logger("patterns", 1)
    return around(jit(lambda x: x * logger.getEffectiveLevel()), lambda: logger.setLevel(5))


@into(ESCAPES)
def a_running_checksum(jit):
    checksum = hashlib.sha256()
    return around(jit(lambda x: x * checksum.digest()[0]), lambda: checksum.update(b"more"))
