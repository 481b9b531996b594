"""What real GPUs do and software drivers do not, imitated here."""

import numpy as np
import pytest
from helpers import assert_same

import vkt
from vkt._compiler.editor import Editor
from vkt._compiler.opcodes import Decoration, Op
from vkt._compiler.spirv import Module
from vkt._kernels.launch.recipe import Recipe
from vkt._kernels.launch.variants import GPU
from vkt._vulkan.float_controls import FloatControls
from vkt._vulkan.stream import Stream

F_MUL, F_DIV, NO_CONTRACTION = 133, 136, 42


def dividing_by_reciprocals(spirv, ulps):
    """Rewrite a / b as a * (1 / b), as AMD's compiler does, with the reciprocal some ulps off."""
    editor = Editor(Module(spirv))
    for op, args in editor.module.code[len(editor.head) :]:
        if op != F_DIV:
            editor.do(op, *args)
            continue
        type_, result, a, b = args
        described = editor.declared.types[type_]
        dtype = getattr(described, "scalar", described).dtype
        words = np.array([1 + ulps * np.finfo(dtype).epsneg], dtype).view("u4").tolist()
        one = editor.constant(Op.Constant, editor.type(Op.TypeFloat, 8 * dtype.itemsize), *words)
        if count := getattr(described, "count", 0):
            one = editor.constant(Op.ConstantComposite, type_, *[one] * count)
        inverse = editor.value(F_DIV, type_, one, b)
        editor.do(F_MUL, type_, result, a, inverse)
        for each in inverse, result:
            editor.declare(Op.Decorate, each, NO_CONTRACTION)
    return editor.finish()


@pytest.fixture(params=[0, -2], ids=["nearest", "low"])
def like_amd(request, monkeypatch, retune):
    spirv = Recipe.spirv
    monkeypatch.setattr(
        Recipe, "spirv", lambda self: dividing_by_reciprocals(spirv(self), request.param)
    )
    with retune(GPU):
        yield


def test_the_imitation_divides_inexactly(like_amd, retune):
    retune(GPU._replace(exact_division=True))
    x = vkt.arange(1.0, 1001.0)
    assert np.count_nonzero((x / x.copy()).numpy() != 1) >= 135


def floats_here(dtype):
    return np.dtype(dtype if vkt.device().features.float64 else "f4")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_quotient_is_exact_where_it_can_be(rng, like_amd, dtype):
    info = np.finfo(dtype := floats_here(dtype))
    digits = rng.integers(1, info.nmant, 50_000)
    exact, b = (rng.integers(1, 2**n + 1) for n in (digits, info.nmant + 1 - digits))
    scale, wanted = rng.integers(
        info.minexp - info.nmant, info.maxexp - info.nmant - 2, (2, b.size)
    )
    with np.errstate(all="ignore"):
        a, b = np.ldexp(exact * -b, scale).astype(dtype), np.ldexp(b, wanted).astype(dtype)
        expected = a / b
    normal = abs(expected) >= info.tiny  # though a and b may be subnormal
    assert_same((vkt.asarray(a) / vkt.asarray(b)).numpy()[normal], expected[normal])


def test_other_quotients_are_nearly_always_numpys(rng, like_amd):
    a, b = rng.standard_normal((2, 200_000), "f4")
    result = (vkt.asarray(a) / vkt.asarray(b)).numpy()
    assert (abs(result - a.astype("f8") / b) <= 0.501 * abs(np.spacing(a / b))).all()
    assert np.mean(result != a / b) < 1e-3


def test_special_values_divide_as_in_numpy(like_amd):
    sizes = np.array([0, 1e-45, 1e-39, 1, 3, 3e38, np.inf, np.nan], "f4")
    a, b = np.meshgrid(*[np.concatenate([sizes, -sizes])] * 2)
    with np.errstate(all="ignore"):
        expected = a / b
    kept = (expected == 0) | ~(abs(expected) < np.finfo("f4").tiny)
    assert_same((vkt.asarray(a) / vkt.asarray(b)).numpy()[kept], expected[kept], any_nan=True)


def test_what_is_made_of_division_is_exact_too(like_amd):
    n = np.arange(1, 1001, dtype="f4")
    x, rows = vkt.asarray(n), vkt.asarray(n[:, None].repeat(41, 1))
    assert int(vkt.asarray(82) / 41) == 2
    assert_same((41 * x) // 41, n)
    assert_same(rows.mean(axis=1), n)
    assert_same(rows.astype("i4").mean(axis=1), n)
    assert_same((rows * 1j).mean(axis=1), n * np.complex64(1j))
    assert_same(
        vkt.jit(lambda r: r / r.mean(axis=1, keepdims=True))(rows), np.ones((1000, 41), "f4")
    )
    spread = vkt.concat([rows, -rows], axis=1)[:400]
    assert_same(spread.var(axis=1), n[:400] ** 2)
    assert_same(spread.std(axis=1), n[:400])
    assert_same(vkt.sign(x * (1 + 0j)), np.ones(1000, "c8"))
    assert_same((x * (4 + 4j)) / (2 + 2j), (2 * n).astype("c8"))


def test_native_float16_conversions_are_numpys(retune):
    """Lavapipe does not promise to keep subnormal halves, but keeps them."""
    device = retune(GPU)
    runtime = device._runtime
    if not device.features.float16:
        pytest.skip("the device has no float16")
    promised = runtime.physical.float_controls.converts_float16
    assert runtime.tuning.native_float16 == promised
    if not promised and "llvmpipe" not in device.name:
        pytest.skip("the device does not promise the rounding")
    runtime.tuning = runtime.tuning._replace(native_float16=True)
    halves = np.arange(2**16, dtype="u2").view("f2")
    with np.errstate(all="ignore"):
        wide = halves.astype("f4")
        ties = (wide[:-1] / 2 + wide[1:] / 2).view("u4")
        singles = np.concatenate([ties - 1, ties, ties + 1]).view("f4")
        narrow, sums = singles.astype("f2"), halves + halves[::-1]
    x = vkt.asarray(halves, device=device)
    assert "#define NATIVE_FLOAT16" in vkt.glsl(lambda: x + x[::-1])
    assert_same(x.astype("f4"), wide, any_nan=True)
    assert_same(vkt.asarray(singles, device=device).astype("f2"), narrow, any_nan=True)
    assert_same(x + x[::-1], sums, any_nan=True)


def has_readonly_memory(spirv):
    decorations = Module(spirv).all(Op.MemberDecorate)
    return any(args[2] == Decoration.NonWritable for args in decorations)


def test_inputs_are_readonly_unless_the_call_writes_their_storage(retune, monkeypatch):
    built, used, build, dispatch = {}, [], Recipe.build, Stream.dispatch

    def building(self):
        pipeline = build(self)
        built[pipeline.handle] = has_readonly_memory(self.spirv())
        return pipeline

    def dispatching(self, pipeline, *arguments):
        used.append(built[pipeline.handle])
        dispatch(self, pipeline, *arguments)

    monkeypatch.setattr(Recipe, "build", building)
    monkeypatch.setattr(Stream, "dispatch", dispatching)
    with retune(GPU):
        x, y = vkt.asarray([1, 2]), vkt.asarray([3, 4])
        z = x + y
        x += y
        vkt.jit(lambda a, b: vkt.add(a, b, out=a))(x, y)
        assert (z.tolist(), x.tolist(), used) == ([4, 6], [7, 10], [True, False, False])


def test_a_replay_in_place_has_no_readonly_inputs(retune, monkeypatch):
    linked, build = [], Recipe.build

    def building(self):
        if self.constants[1] >> 16:
            linked.append(has_readonly_memory(self.spirv()))
        return build(self)

    def steps(x):
        for _ in range(2):
            x += x.cumsum()

    monkeypatch.setattr(Recipe, "build", building)
    with retune(GPU):
        vkt.jit(steps)(x := vkt.asarray([1, 2]))
        assert (x.tolist(), linked) == ([4, 12], [True, False] * 2)


def test_a_shader_declares_each_float_mode_for_every_width(monkeypatch, retune):
    controls = FloatControls(specials=(16, 32, 64), subnormals=(32, 64), to_even=(16, 32))
    device, modules, spirv = retune(GPU), [], Recipe.spirv
    monkeypatch.setattr(device._runtime.physical, "float_controls", controls)
    device._runtime.tuning = device._runtime.tuning._replace(native_float16=False)

    def build(recipe):  # the driver never sees modes that it may lack
        modules.append(Module(spirv(recipe)))
        raise InterruptedError

    monkeypatch.setattr(Recipe, "build", build)
    with pytest.raises(InterruptedError):
        vkt.empty(3, device=device) * 2
    modes = {args[1:] for args in modules[0].all(Op.ExecutionMode)}
    assert modes >= {(4461, 32), (4461, 64), (4459, 32), (4459, 64)}
    assert {(4464,), (4466,)} <= set(modules[0].all(Op.Capability))
