"""Each release's pickles of functions, kernels and results open, and new ones name public paths.

Tensors are in test_fixtures.py, and what needs Dask is in libraries/test_dask_arrays.py.
"""

import copy
import dataclasses
import importlib
import pickle
import typing
from operator import attrgetter

import picklable
import pytest
from helpers import run_python
from picklable import ERRORS, FIXTURES, modules_named_by

import vkt
from vkt._errors import warn

X = [3.0, 1.0, 3.0]


def stored(name, release="0.1"):
    return pickle.loads((FIXTURES / release / f"{name}.pickle").read_bytes())


def private_modules(value, protocol):
    modules = modules_named_by(pickle.dumps(value, protocol))
    return {module for module in modules if module.startswith("vkt._")}


@pytest.fixture(scope="module")
def fresh():
    return picklable.objects()


@pytest.fixture(scope="module", params=["objects.2", "objects.4", "stored again", "new"])
def opened(request, fresh):
    if request.param.startswith("objects"):
        return stored(request.param)
    return pickle.loads(pickle.dumps(fresh if request.param == "new" else stored("objects.4")))


def test_kernels_run(opened):
    x = vkt.asarray(X)
    (y,) = opened["elementwise"](x, x * 10)
    assert y.tolist() == [37, 13, 37]
    counts = vkt.ones(3, dtype=vkt.int32)
    assert opened["silent elementwise"](counts) is None
    assert counts.tolist() == [1, 2, 3]
    assert opened["reduction"](x).item() == 20
    assert opened["reduction with no identity"](-x).item() == -1
    with pytest.raises(ValueError, match="identity"):
        opened["reduction with no identity"](x[:0])
    opened["kernel"](x, threads=3)
    assert x.tolist() == [6, 2, 6]
    names = [opened[key].name for key in ("elementwise", "reduction", "kernel")]
    assert names == ["shifted", "squares", "double"]


def test_methods_and_generators_work(opened):
    total, add, tolist = opened["bound methods"]
    assert (total().item(), add(1).tolist(), tolist()) == (7, [4, 2, 4], X)
    assert opened["unbound methods"] == [vkt.vTensor.sum, vkt.vTensor.__add__, vkt.vTensor.tolist]
    rng = vkt.random.default_rng(7)
    rng.random(5)
    assert opened["generator"].random(4).tolist() == rng.random(4).tolist()


def test_every_bound_method_comes_back():
    x = vkt.asarray(X)
    for path, function in stored("named.4").items():
        if path.startswith("vTensor."):
            bound = getattr(x, path.removeprefix("vTensor."))
            assert pickle.loads(pickle.dumps(bound)).__func__ is function, path


def test_values_are_what_they_were(opened, fresh):
    assert opened.keys() <= fresh.keys()
    for key, value in opened.items():
        assert type(value) is type(fresh[key]), key
    for key in "target", "finfo", "iinfo":
        assert opened[key] == fresh[key]
    later = {vkt.StorageType.TEXTURE_2D_ARRAY} - {*opened["enums"]}
    assert opened["enums"] == [each for each in fresh["enums"] if each not in later]
    assert repr(opened["sampled"]) == repr(fresh["sampled"])
    errors = [(type(error).__name__, *error.args) for error in opened["errors"]]
    later = {("RaceError", "why")} - {*errors}
    assert errors == [(name, "why") for name in ERRORS if (name, "why") not in later]
    for key in "unique_all", "unique_counts", "unique_inverse":
        assert [t.tolist() for t in opened[key]] == [t.tolist() for t in fresh[key]]
    assert opened["info"].capabilities() == fresh["info"].capabilities()
    assert (opened["totals"].calls, opened["totals"].bytes) == (1, 24)
    assert repr(opened["benchmark"]).startswith("add: 1 sample of 1 call")


@pytest.mark.parametrize("key", ["limits", "features", "memory", "stats", "totals", "benchmark"])
def test_a_record_has_all_of_its_fields(opened, key):
    """A field that a later release adds needs a default, or this copy fails."""
    assert dataclasses.replace(opened[key]) == opened[key]


def test_functions_classes_and_methods_are_todays():
    for path, value in stored("named.4").items():
        assert value is attrgetter(path)(vkt), path


def test_the_cache_of_a_jitted_function_runs():
    assert stored("jit.4").run((vkt.asarray(X),), {}).tolist() == [-3, -1, -3]
    again = pickle.loads(pickle.dumps(picklable.jit_cache()))
    assert again(vkt.asarray(X)).tolist() == [-3, -1, -3]


def test_an_old_pickle_opens_before_vkt_is_imported():
    run_python(f"""
        import pickle
        with open({str(FIXTURES / "0.1" / "named.4.pickle")!r}, "rb") as file:
            assert pickle.load(file)["sum"].__name__ == "sum"
    """)


def test_only_released_names_are_answered_for():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("vkt._tensor.missing")
    assert not hasattr(importlib.import_module("vkt._api.creation"), "missing")


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_new_pickle_names_no_private_module(fresh, protocol):
    everything = fresh | picklable.named(fresh) | {"jit": picklable.jit_cache()}
    found = {key: private_modules(value, protocol) for key, value in everything.items()}
    assert {key: modules for key, modules in found.items() if modules} == {}
    assert private_modules([vkt.sum, warn, vkt.Error], protocol) == {"vkt._errors"}


class Scaled(vkt.ElementwiseKernel):
    def __init__(self, factor):
        super().__init__("T x", "T y", f"y = {factor} * x")
        self._factor = factor


@pytest.mark.parametrize("duplicate", [copy.copy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_subclass_of_a_kernel_keeps_its_class_and_attributes(duplicate):
    kernel = duplicate(Scaled(2))
    assert (type(kernel), kernel._factor) == (Scaled, 2)
    assert kernel(vkt.asarray(X)).tolist() == [6, 2, 6]


@pytest.mark.parametrize("name", vkt.types.__all__)
def test_the_fields_of_a_result_have_types(name):
    cls = getattr(vkt.types, name)
    assert typing.get_type_hints(cls).keys() == getattr(cls, "__annotations__", {}).keys()
