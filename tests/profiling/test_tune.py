"""`vkt.tune`. Winners are settled by the others' faults, or by a clock that the test moves."""

import io
import json
import pickle
import sys
from contextlib import nullcontext
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import assert_same, device_with

import vkt
from vkt._kernels.launch import plan
from vkt._profiling import benchmarking
from vkt._profiling.trials import progress, space

SCALE = """
    layout(local_size_x = 8) in;
    layout(constant_id = 0) const float FACTOR = 2;
    layout(constant_id = 1) const uint SKIP = 0;
    layout(constant_id = 2) const uint SHIFT = 0;
    layout(binding = 0) readonly buffer X { float x[]; };
    layout(binding = 1) buffer Y { float y[]; };
    void main() {
        uint i = gl_GlobalInvocationID.x;
        if (i < y.length() - SKIP) y[i] = FACTOR * x[i + SHIFT] + BIAS;
    }
"""


@cache
def scale(**options):
    return vkt.Kernel(SCALE, defines={"BIAS": 0}, name="scale", **options)


def tune(kernel, *arguments, **options):
    return vkt.tune(kernel, *arguments, **{"max_time": 0, "progress": False, **options})


def tune_scale(**options):
    return tune(scale(), vkt.arange(20.0), vkt.zeros(20), **{"threads": 20, **options})


def outcomes(tuning):
    """Return each row's status, or the class of its error, by its values."""
    return {
        tuple(row["parameters"].values()): row["reason"].partition(":")[0]
        if row["status"] == "failed"
        else row["status"]
        for row in tuning.rows
    }


def test_each_kind_of_fault_is_a_row_and_the_right_candidate_wins():
    x, y = vkt.arange(20.0), vkt.full(20, -1.0)
    faults = [(0, 0, 0), (1, 0, 0), ("oops", 0, 0), (0, 0, 1), (0, -1, 0)]
    tuning = tune(
        scale(),
        x,
        y,
        threads=20,
        extra={"n": range(len(faults))},
        defines={"BIAS": lambda c: faults[c["n"]][0]},
        spec={"SKIP": lambda c: faults[c["n"]][1], 2: lambda c: faults[c["n"]][2]},
        expected=2 * x,
    )
    assert [*outcomes(tuning).values()] == [
        "ok",
        "wrong",
        "CompileError",
        "IndexError",
        "OverflowError",
    ]
    assert y.tolist() == [-1] * 20
    assert tuning.best.parameters["n"] == 0
    tuning.best(x, y)
    assert_same(y.numpy(), 2 * x.numpy())
    assert json.loads(json.dumps(tuning.rows)) == tuning.rows
    assert pickle.loads(pickle.dumps(tuning)).best.spec == {1: 0, 2: 0}


@pytest.mark.parametrize("expected", [None, np.arange(0, 40, 2)])
def test_an_output_that_holds_the_answer_already_does_not_excuse_a_candidate(expected):
    x = vkt.arange(20.0)
    tuning = tune(scale(), x, 2 * x, threads=20, spec={"SKIP": [3, 0]}, expected=expected)
    assert outcomes(tuning) == {(0,): "ok", (3,): "wrong"}
    assert "skips 3 elements" in tuning.rows[1]["reason"]


def test_a_kernel_may_leave_part_of_its_output_as_it_was():
    x, y = vkt.full(20, 42.5), vkt.ones(20)  # twice that is the poison
    expected = [85] * 17 + [1] * 3
    tuning = tune(scale(), x, y, threads=20, spec={"SKIP": [0, 3]}, expected=expected)
    assert outcomes(tuning) == {(3,): "ok", (0,): "wrong"}


def test_every_call_of_an_in_place_kernel_gets_the_same_inputs():
    append = vkt.Kernel("""
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer Count { uint count; };
        void main() { if (atomicAdd(count, 1) >= 9) printf("IndexError: full"); }
    """)
    count = vkt.asarray([5], dtype=vkt.uint32)
    tuning = tune(append, count, threads=4, local_size=[1, 2, 3], expected=9, max_time=0.01)
    assert outcomes(tuning) == {(1,): "ok", (2,): "ok", (3,): "IndexError"}
    assert count.item() == 5


def test_views_keep_their_strides_and_overlaps(rng):
    values = rng.standard_normal(400).astype("f4")
    base = vkt.asarray(values)
    x, y = base[339:299:-2], base[310:330]
    tuning = tune(scale(), x, y=y, threads=20, spec=[[2, 3]], expected=lambda x, y: 3 * x)
    assert outcomes(tuning) == {(3,): "ok", (2,): "wrong"}
    assert_same(base.numpy(), values)
    tuning = tune(scale(), y, y, threads=20, spec=[[2, 3]], expected={"Y": 2 * values[310:330]})
    assert tuning.best.spec == {0: 2}


@pytest.mark.parametrize(
    "layout", ["local_size_x = 4, local_size_y = 2", "local_size_x_id = 7, local_size_y = 2"]
)
def test_a_literal_local_size_is_tuned_with_its_uses(layout):
    kernel = vkt.Kernel(f"""
        layout({layout}) in;
        layout(binding = 0) buffer Y {{ uint y[4]; }};
        shared uint line[gl_WorkGroupSize.x];
        void main() {{
            atomicAdd(y[0], 1);
            y[1] = line.length(), y[2] = gl_WorkGroupSize.y, y[3] = gl_WorkGroupSize.z;
        }}
    """)
    y, sizes = vkt.zeros(4, dtype=vkt.uint32, device=device_with("minimum")), [(5, 3, 2), 6, 256]
    tuning = tune(kernel, y, groups=1, local_size=sizes, expected=[30, 5, 3, 2])
    assert outcomes(tuning) == {((5, 3, 2),): "ok", (6,): "wrong", (256,): "LimitError"}
    tuning.best.kernel(y, groups=1, spec=tuning.best.spec)
    assert y.tolist() == [30, 5, 3, 2]


def test_spirv_has_no_defines_and_keeps_a_literal_size():
    kernel = vkt.Kernel(scale()._specialize(None).compiled.shader.spirv)
    x = vkt.ones(8)
    with pytest.raises(vkt.UnsupportedError, match="local_size_x_id"):
        tune(kernel, x, +x, threads=8, local_size=[8, 16])
    with pytest.raises(ValueError, match="takes no defines"):
        tune(kernel, x, +x, threads=8, defines={"BIAS": [0, 1]})


def test_a_parameter_may_have_a_keywords_name():
    assert tune_scale(extra={"local_size": ["a"], "subgroup_size": ["b"]}).best.spec == {}


def test_counts_of_workgroups_that_the_kernel_writes_are_an_input_too():
    kernel = vkt.Kernel("""
        layout(binding = 0) writeonly buffer Next { uint counts[3]; };
        void main() { counts[gl_WorkGroupID.x] = 2; }
    """)
    counts = vkt.asarray([3, 1, 1], dtype=vkt.uint32)
    tuning = tune(kernel, counts, groups=counts, extra={"n": [0]}, expected=2)
    assert outcomes(tuning) == {(0,): "ok"}


def test_a_subgroup_size_that_no_device_has_is_a_row():
    rows = outcomes(tune_scale(subgroup_size=[None, 1024]))
    assert rows[None,] == "ok"
    assert rows[1024,] in ("LimitError", "UnsupportedError")


def test_variants_keep_the_kernels_options(tmp_path):
    (tmp_path / "store.glsl").write_text("#define STORE y = A + B")
    source = (
        '#include "store.glsl"\nlayout(binding = 0) buffer Y { int y; }; void main() { STORE; }'
    )
    kernel = vkt.Kernel(source, defines={"A": 1, "B": 2}, include_dirs=[tmp_path])
    tuning = tune(
        kernel, vkt.zeros(1, dtype=vkt.int32), groups=1, defines={"A": [0, 5]}, expected=7
    )
    assert outcomes(tuning) == {(5,): "ok", (0,): "wrong"}


@pytest.mark.skipif(not find_spec("slangpy"), reason="needs the extra [slang]")
def test_hlsl_is_tuned_by_its_macros():
    source = "RWStructuredBuffer<float> y; [numthreads(SIZE, 1, 1)] void main() { y[0] = SIZE; }"
    kernel = vkt.Kernel(source, language="hlsl", defines={"SIZE": 2})
    tuning = tune(kernel, vkt.zeros(1), groups=1, defines={"SIZE": [1, 2]})
    assert outcomes(tuning) == {(2,): "ok", (1,): "wrong"}
    with pytest.raises(vkt.UnsupportedError, match="numthreads"):
        tune(kernel, vkt.zeros(1), groups=1, local_size=[1])


def test_a_race_is_a_row():
    source = """
        layout(local_size_x = 2) in;
        layout(binding = 0) writeonly buffer Y { uint y[]; };
        shared uint both[2];
        void main() {
            uint i = gl_LocalInvocationID.x;
            both[i] = 7;
            if (SAFE) barrier();
            y[i] = both[1 - i];
        }
    """
    kernel = vkt.Kernel(source, defines={"SAFE": True}, checks="all")
    tuning = tune(kernel, vkt.zeros(2, dtype=vkt.uint32), groups=1, defines={"SAFE": [False, True]})
    assert outcomes(tuning) == {(True,): "ok", (False,): "RaceError"}


def test_the_table_shows_each_cause_without_what_all_rows_share(tmp_path):
    path = tmp_path / "scale.comp"
    path.write_text(SCALE)
    kernel, spec = vkt.Kernel(path, defines={"BIAS": 0}), {"SHIFT": [0, 1]}
    with device_with("minimum"):
        x, y = vkt.ones(8), vkt.ones(8)
    table = str(tune(kernel, x, y, threads=8, spec=spec, local_size=[8, (16, 16), 256]))
    assert "LimitError: it has 256 invocations" in table
    assert "LimitError: local_size_x is 256" in table
    assert "IndexError: scale.comp:10: " in table


def test_textures_lists_host_values_references_and_structs():
    kernel = vkt.Kernel("""
        #extension GL_EXT_buffer_reference : require
        layout(constant_id = 0) const int FAULT = 0;
        layout(buffer_reference) buffer Total { float value; };
        struct Pair { vec3 place; int age; };
        layout(push_constant) uniform Push { Total total; };
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, rgba32f) writeonly uniform image2D copied;
        layout(binding = 2) uniform Host { float gain; };
        layout(binding = 3) buffer Ys { float y; } ys[2];
        layout(binding = 4) buffer Pairs { Pair pairs[]; };
        void main() {
            vec4 color = gain * texelFetch(picture, ivec2(0), 0);
            imageStore(copied, ivec2(0), color + float(FAULT == 1));
            ys[0].y = color.x, ys[1].y = color.y + float(FAULT == 2);
            pairs[0].age += 1 + int(FAULT == 3);
            total.value += 1 + float(FAULT == 4);
        }
    """)
    picture = vkt.arange(4.0).reshape(4, 1, 1).to(storage_type="texture_2d")
    copied, ys, total = vkt.zeros_like(picture), [vkt.zeros(1), vkt.zeros(1)], vkt.ones(1)
    pairs = kernel.struct_array("pairs", 1)
    arguments = vkt.Sampled(picture), copied, {"gain": 3}, ys, pairs
    options = {"groups": 1, "push": lambda _: {"total": total}, "spec": {"FAULT": range(5)}}
    expected = {1: 3 * picture, "ys": [0, 3], "pairs": {"place": None, "age": 1}, "total": 2}
    for each in None, expected, lambda *_, push: expected | {"total": push["total"] + 1}:
        rows = tune(kernel, *arguments, expected=each, **options).rows
        labels = [row["reason"].partition(":")[0] for row in rows[1:]]
        assert labels == ["copied", "ys[1]", "pairs.age", "total"]
    verified = tune(kernel, *arguments, verify=lambda *_, push: push["total"] == 3, **options)
    assert verified.best.parameters == {"FAULT": 4}
    assert not any(each.any() for each in (copied, *ys, pairs["age"], total - 1))


def test_a_mipmap_is_copied_with_its_levels():
    kernel = vkt.Kernel("""
        layout(constant_id = 0) const int LEVEL = 1;
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, r32f) writeonly uniform image2D last;
        void main() { imageStore(last, ivec2(0), 2 * texelFetch(picture, ivec2(0), LEVEL)); }
    """)
    grey = vkt.arange(16.0).reshape(4, 4).to(storage_type="texture_2d", texel_components=1)
    levels, spec = vkt.Mipmap(grey), {"LEVEL": [0, 1]}
    arguments = vkt.Sampled(levels), levels[2]
    tuning = tune(kernel, *arguments, groups=1, spec=spec, expected=lambda m, _: 2 * m[1][0, 0])
    assert outcomes(tuning) == {(1,): "ok", (0,): "wrong"}
    assert levels[2].item() == 7.5


def test_a_tensor_of_vkt_glsl_must_be_written_too():
    kernel = vkt.Kernel("""
        #include <vkt.glsl>
        TENSOR_OUT(0, float, y);
        void main() { tensorStore(y, gl_GlobalInvocationID.x, 1); }
    """)
    y = vkt.ones(3, dtype=vkt.float16)
    tuning = tune(kernel, y, extra={"n": [2, 3]}, threads=lambda c: c["n"], expected=1)
    assert outcomes(tuning) == {(3,): "ok", (2,): "wrong"}


@pytest.mark.parametrize(
    ("tolerance", "right"), [({}, 2), ({"ulps": 0}, 1), ({"rtol": 0.1}, 3), ({"atol": 1e-3}, 2)]
)
def test_tolerances_and_nan(tolerance, right):
    x, factors = vkt.asarray([vkt.nan, vkt.inf, 0, 1, 5]), [2, 2.00001, 2.01]
    tuning = tune(scale(), x, vkt.zeros(5), threads=5, spec={"FACTOR": factors}, **tolerance)
    assert [outcomes(tuning)[each,] == "ok" for each in factors] == [n < right for n in range(3)]


def test_verify_judges_the_arguments_after_each_run():
    def asserts(x, y):
        assert y[1] == 3, "not thrice"

    for verify in asserts, lambda x, y: y == 3 * x:
        tuning = tune_scale(spec={"FACTOR": [2, 3]}, verify=verify)
        assert outcomes(tuning) == {(3,): "ok", (2,): "wrong"}


@pytest.mark.parametrize(
    ("options", "error", "match"),
    [
        ({"defines": {"BAIS": [0, 1]}}, TypeError, "never uses the define 'BAIS'; is it 'BIAS'"),
        ({"spec": {"SKIPS": [0, 1]}}, TypeError, "no specialization constant 'SKIPS'"),
        ({"spec": {"SKIP": 0}}, TypeError, "nothing to tune"),
        ({"spec": {"SKIP": []}}, ValueError, "no values"),
        ({"spec": {"SKIP": [0]}, "extra": {"SKIP": [0]}}, TypeError, "in both spec and extra"),
        ({"spec": {("SKIP", "SHIFT"): [0, 1]}}, TypeError, "tuples of 2"),
        ({"local_size": (8, 8)}, TypeError, "could mean two things"),
        ({"local_size": [0]}, ValueError, "positive"),
        ({"local_size": [8], "where": lambda c: False}, ValueError, "no candidate"),
        ({"local_size": [8], "threads": None, "expected": 0}, TypeError, "^give either threads"),
        ({"local_size": [8], "thread": 20}, TypeError, "no binding 'thread'"),
        ({"local_size": [8], "expected": np.ones((2, 5))}, ValueError, r"y has the shape \(20,\)"),
        ({"local_size": [8], "expected": {"x": 0}}, TypeError, "the kernel writes y"),
        ({"local_size": [8], "expected": {"y": None}}, TypeError, "no output to check"),
        ({"local_size": [8], "expected": lambda x, y: None}, TypeError, "returned None"),
        ({"local_size": [8], "rtol": -1}, ValueError, "rtol"),
        ({"local_size": [8], "max_candidates": 0}, ValueError, "max_candidates"),
        ({"spec": {"SHIFT": 1, "SKIP": [1]}}, IndexError, "kernel as given"),
        ({"extra": {"n": [1]}, "threads": lambda c: c["n"]}, TypeError, "no value for 'n'"),
        ({"extra": {n: range(10) for n in "abcdefg"}}, ValueError, "give max_candidates"),
    ],
)
def test_mistakes_are_named(options, error, match):
    with pytest.raises(error, match=match):
        tune_scale(**options)


def test_a_lenient_kernel_ignores_only_constants_that_are_not_tuned():
    kernel, x = scale(strict_spec=False), vkt.ones(8)
    assert tune(kernel, x, +x, threads=8, spec=[[2, 3], 0, 0, 9]).best.spec == {0: 2, 1: 0, 2: 0}
    with pytest.raises(TypeError, match="constant 3 to tune"):
        tune(kernel, x, +x, threads=8, spec=[2, 0, 0, [8, 9]])


def test_a_define_that_changes_nothing_warns():
    kernel = vkt.Kernel(f"#if 0\nN\n#endif\n{SCALE}", defines={"BIAS": 0})
    with pytest.warns(RuntimeWarning, match="'N' gives the same SPIR-V"):
        tune(kernel, vkt.ones(8), vkt.ones(8), threads=8, defines={"N": [1, 2]})


def test_no_right_candidate_is_an_error_with_the_table():
    with pytest.raises(vkt.Error, match=r"(?s)no candidate of 'scale'.*\n3 .*wrong: y") as caught:
        tune_scale(spec={"FACTOR": [3, 4]})
    assert [row["status"] for row in caught.value.rows] == ["wrong", "wrong"]


def test_it_is_refused_under_jit_where_the_winner_runs():
    best = tune_scale(local_size=[4]).best
    x, y = vkt.ones(20), vkt.zeros(20)
    vkt.jit(best)(x, y)
    assert y.tolist() == [2] * 20
    with pytest.raises(vkt.Error, match=r"inside vkt\.jit"):
        vkt.jit(lambda x, y: tune(scale(), x, y, threads=20, local_size=[4]))(x, y)


def test_the_winner_needs_its_threads_again_for_other_shapes():
    best = tune_scale(local_size=[4]).best
    x, y = vkt.ones(40), vkt.zeros(40)
    with pytest.raises(TypeError, match="give threads= again"):
        best(x, y)
    best(y=y, x=x, groups=lambda c: 40 // c["local_size"])
    assert y.tolist() == [2] * 40


def test_ctrl_c_leaves_the_arguments_and_no_error_behind(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    x, y = vkt.arange(20.0), vkt.zeros(20)
    monkeypatch.setattr("vkt._profiling.trials.search.raise_deferred", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tune(scale(), x, y, threads=20, spec={"SHIFT": [1]}, expected=0)
    assert y.tolist() == [0] * 20


def test_the_fastest_wins_and_all_are_timed_in_turns_with_no_checks(monkeypatch):
    cost, order = {3: 0.004, 5: 0.001, 20: 0.002}, []

    def watch(runtime, steps, operands):
        if getattr(steps[0], "_instrumented", True) is None:
            order.append(steps[0]._groups[0])
        return nullcontext()

    monkeypatch.setattr(plan, "watchers", [watch])
    monkeypatch.setattr(benchmarking, "perf_counter", lambda: sum(map(cost.get, order)))
    monkeypatch.setattr(benchmarking.Stopwatch, "finish", without_times(benchmarking.Stopwatch))
    tuning = tune_scale(local_size=[8, 4, 1], max_time=0.0399)
    assert [row["parameters"]["local_size"] for row in tuning.rows] == [4, 1, 8]
    assert [row["median"] for row in tuning.rows] == pytest.approx([0.001, 0.002, 0.004])
    assert [len(row["samples"]) for row in tuning.rows] == [40, 20, 10]
    assert set(order[-8:]) == set(order[-68:-60]) == set(cost)
    assert "4.00x" in str(tuning)


def without_times(stopwatch):
    finish = stopwatch.finish
    return lambda self: finish(self) and None


def test_a_sample_is_seeded_and_keeps_to_the_predicate():
    huge = space.Space({"extra": {name: range(100) for name in "abcdefghijkl"}})
    first, again = (huge.candidates(lambda c: c["a"] < 9, 20) for _ in range(2))
    assert first == again
    assert len({tuple(each.values()) for each in first if each["a"] < 9}) == 20
    small = space.Space({"spec": {("a", "b"): [(1, 2), (3, 4)], "c": [5, 6, 6]}})
    assert small.candidates(None, 9) == small.candidates(None, None)
    assert "2 of 2 candidates, sampled from 9," in str(
        tune_scale(extra={"n": range(9)}, max_candidates=2)
    )


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_is_one_line_in_a_terminal_and_a_few_in_a_log(monkeypatch, is_terminal):
    stream, ticks = io.StringIO(), iter(range(10_000))
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "perf_counter", lambda: next(ticks))
    tune_scale(extra={"n": range(3)})
    assert not stream.getvalue()
    tune_scale(extra={"n": range(3)}, progress=True)
    text = stream.getvalue()
    assert "tuning 'scale': compiling 1 of 3" in text
    assert " s left" in text
    if is_terminal:
        assert "\n" not in text
        assert text.endswith(" \r")
    else:
        assert "\r" not in text
        assert text.count("\n") < 6


def test_html_escapes_what_users_wrote():
    html = tune_scale(extra={"<i>": ['"<b>']}, defines={"BIAS": [0, "<script>"]})._repr_html_()
    assert not any(tag in html for tag in ("<i>", "<b>", "<script>"))
    assert "<td>&quot;&lt;b&gt;</td>" in html


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"local_size": [(8, 1), (4, 1)], "extra": {"$_$": [None, "$^$"]}}, [r"\$_\$"]),
        ({"extra": {"a": [1, 2], "b": [1, 2]}, "spec": {1: [0, 1]}}, ["id 1", "a", "b"]),
    ],
)
def test_plots(options, labels, tmp_path):
    path = tmp_path / "times.svg" if len(labels) == 1 else None  # drawing is slow
    figure = tune_scale(**options).plot(path)
    assert [axes.get_xlabel() for axes in figure.axes] == labels
    assert not path or "<svg" in path.read_text("utf-8")


def test_a_plot_without_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "vkt._profiling.trials.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        tune_scale(local_size=[8]).plot()
