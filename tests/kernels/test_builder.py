"""A planner's parameters and constants reach the shader by name, and any mismatch is refused."""

from dataclasses import replace

import numpy as np
import pytest

import vkt
from vkt._compiler import reflection
from vkt._compiler.glslang import compile_glsl
from vkt._compiler.shaders import load
from vkt._custom.tensor_bindings import VIEW
from vkt._kernels.launch import recipe
from vkt._kernels.launch.builder import DispatchBuilder
from vkt._kernels.launch.interface import Interface, divisor
from vkt._kernels.launch.plan import launch

SHADER = """
CONSTANT(int, COUNT) = 1;
CONSTANT(bool, NEGATED) = false;
PARAMETER(uint, first);
PARAMETER(Divisor, by);
PARAMETER_ARRAY(uint, terms, COUNT);
void main() {
    if (invocation_number() > 0u) return;
    uint sum = 0u, remainder;
    [[unroll]] for (int i = 0; i < COUNT; i++) sum += terms(i) * uint(i + 1);
    store_out(0u, first());
    store_out(1u, divide(sum, by(), remainder));
    store_out(2u, NEGATED ? -remainder : remainder);
}
"""
PARAMETERS = {"first": 5, "by": divisor(7), "terms": [10, 20]}
CONSTANTS = {"COUNT": 2, "NEGATED": True}


def run(parameters, constants, comment=""):
    out = vkt.zeros(3, dtype=vkt.int32)
    runtime, interface = out.device._runtime, Interface(["out"], [out._operand.form])
    lines = [*interface.declarations(), SHADER, f"// {comment}"]
    builder = DispatchBuilder(runtime, "probe", interface, lines)
    dispatch = builder.dispatch(parameters, constants, None, [0], threads=1, work=1)
    launch(runtime, [dispatch], [out._operand])
    return out.tolist()


def without(arguments, name):
    return {key: value for key, value in arguments.items() if key != name}


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_does_not_matter(order):
    parameters, constants = (dict([*each.items()][::order]) for each in (PARAMETERS, CONSTANTS))
    assert run(parameters, constants) == [5, 7, -1]


def test_an_array_may_outgrow_the_push_constants_with_no_new_shader():
    run(PARAMETERS, CONSTANTS)
    runtime, terms = vkt.device()._runtime, np.arange(40)
    before = runtime.shaders_compiled
    found = run(PARAMETERS | {"terms": terms.tolist()}, {"COUNT": 40, "NEGATED": False})
    assert found == [5, *divmod(terms @ (terms + 1), 7)]
    assert runtime.shaders_compiled == before


MISMATCHES = {
    "needs the parameter first": (without(PARAMETERS, "first"), CONSTANTS),
    "needs the parameter terms": (without(PARAMETERS, "terms") | {"term": [1, 2]}, CONSTANTS),
    "needs the constant NEGATED": (PARAMETERS, without(CONSTANTS, "NEGATED")),
    "needs the constant COUNT": (PARAMETERS | {"COUNT": 2}, without(CONSTANTS, "COUNT")),
    "has no parameter last": (PARAMETERS | {"last": 1}, CONSTANTS),
    "has no constant WIDTH": (PARAMETERS, CONSTANTS | {"WIDTH": 1}),
    "needs 1 words for first, not 2": (PARAMETERS | {"first": (1, 2)}, CONSTANTS),
    "needs 2 words for by, not 1": (PARAMETERS | {"by": 7}, CONSTANTS),
    "needs 3 words for terms, not 2": (PARAMETERS, CONSTANTS | {"COUNT": 3}),
}


@pytest.mark.parametrize("message", MISMATCHES)
def test_a_mismatch_is_refused_by_name_and_never_cached(message):
    for _ in range(2):
        with pytest.raises(TypeError, match=f"^probe {message}$"):
            run(*MISMATCHES[message], comment=message)


def test_a_cached_shader_is_reflected_only_in_debug_mode(monkeypatch):
    run(PARAMETERS, CONSTANTS)
    runtime = vkt.device()._runtime
    monkeypatch.setattr(runtime, "debugging", True)
    with pytest.raises(TypeError, match="needs 3 words for terms, not 2"):
        run(PARAMETERS, CONSTANTS | {"COUNT": 3})
    monkeypatch.setattr(runtime, "debugging", False)
    monkeypatch.delattr(reflection, "named_constants")
    assert run(PARAMETERS, CONSTANTS) == [5, 7, -1]


def test_a_users_shader_is_reflected_once_for_a_devices_limits(monkeypatch):
    runtime, source = vkt.device()._runtime, "#version 450\nlayout(local_size_x = 2) in;"
    spirv, _ = compile_glsl(source + "\nvoid main() {}")
    recipe._check_device(runtime, "probe", spirv, ())
    with monkeypatch.context() as patch:
        patch.setattr(runtime, "limits", replace(runtime.limits, max_workgroup_invocations=1))
        for _ in range(2):
            with pytest.raises(vkt.LimitError, match="2 invocations"):
                recipe._check_device(runtime, "probe", spirv, ())
    monkeypatch.delattr(reflection, "reflect")
    recipe._check_device(runtime, "probe", spirv, ())


def test_the_views_of_users_tensors_are_packed_as_their_struct_is_laid_out():
    source = "#version 450\n#include <custom/parameters.glsl>\nvoid main() {}"
    shader = load(source, defines={"FIRST_BINDING": 1, "VKT_WORDS": 4, "VKT_VIEWS": 2})
    (block,) = reflection.reflect(shader.spirv).bindings
    views = block.type.members[-1].type
    for array, dtype in (views, VIEW), (views.element.members[-1].type, VIEW["axes"].base):
        declared = {each.name: (each.offset, each.type.size) for each in array.element.members}
        fields = without(dtype.fields, "padding").items()
        assert declared == {f"vkt_{name}": (at, type_.itemsize) for name, (type_, at) in fields}
        assert array.stride == dtype.itemsize
