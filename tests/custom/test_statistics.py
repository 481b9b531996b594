"""What drivers' compilers make of a kernel. `make lab` installs the drivers that these need."""

import dataclasses
import os
import pickle
import shlex
import sys

import pytest
from helpers import FULL_SWEEP, run

import vkt
from vkt._custom import statistics
from vkt._custom.statistics import statistics_of_each
from vkt._lab.gpus import GPUS, Lab
from vkt._vulkan.shader_statistics import interpreted
from vkt._vulkan.statistics import EXTENSION

needs_lab = pytest.mark.skipif(bool(Lab.of_user().problem), reason=str(Lab.of_user().problem))

# An index that is known only at run time puts a long array in memory.
TABLE = """
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int LENGTH = 1;
layout(binding = 0) buffer X { float x[]; };
shared float tile[1024];
void main() {
    uint i = gl_LocalInvocationID.x;
    float table[LENGTH];
    for (int k = 0; k < LENGTH; k++) table[k] = x[i + k];
    tile[i] = table[LENGTH > 1 ? int(x[i]) : 0];
    barrier();
    x[i] = tile[1023 - i];
}
"""
TENSORS = """
#include <vkt.glsl>
layout(local_size_x = 64) in;
TENSOR_IN(0, float, x);
TENSOR_OUT(1, float, y);
void main() {
    uint i = gl_GlobalInvocationID.x;
    tensorStore(y, i, exp(tensorLoad(x, i)));
}
"""
ONE_OF_EACH_DRIVER = "amd:navi21", "nv:172", "apple:m1", "adreno:740"


@needs_lab
@pytest.mark.parametrize("gpu", GPUS if FULL_SWEEP else ONE_OF_EACH_DRIVER)
def test_each_driver_shows_an_array_in_memory(gpu, capfd):
    specs = {0: 64}, {0: 4096}, {0: 64, "LENGTH": 300}
    versions = [*map(vkt.Kernel(TABLE)._specialize, specs)]
    clean, refusal, wasteful = statistics_of_each(versions, gpu=gpu)
    assert (clean.gpu, clean.spills, "Mesa" in clean.driver) == (GPUS[gpu], 0, True)
    assert 0 < clean.instructions < wasteful.instructions < 1000
    assert 0 < clean.registers <= 32
    assert 4 <= clean.occupancy <= 64
    assert clean.subgroup_size in (32, 64, 128)
    assert clean.instructions in clean.reported.values()
    assert clean.shared_bytes == (4096 if gpu.startswith("amd") else None)
    assert (clean.listing is None) == (gpu == "apple:m1")
    if gpu == "adreno:740":
        assert (wasteful.scratch_bytes, wasteful.spills > 0) == (None, True)
    else:
        assert (clean.scratch_bytes, 1200 <= wasteful.scratch_bytes < 1300) == (0, True)
    assert isinstance(refusal, vkt.LimitError)
    assert f"cannot run on {gpu} ({GPUS[gpu]})" in str(refusal)
    assert capfd.readouterr() == ("", "")


@needs_lab
def test_it_is_of_the_plain_shader_as_it_was_loaded(tmp_path):
    path = tmp_path / "gone.comp"
    path.write_text(TENSORS)
    kernels = [
        vkt.Kernel(path),
        vkt.Kernel(TENSORS, checks="all"),
        vkt.Kernel(TENSORS.replace("main() {", 'main() { printf("%d", 1);')),
        vkt.Kernel(TENSORS, subgroup_size=32),
    ]
    path.unlink()
    first, *rest, narrow = statistics_of_each(
        [each._specialize(None) for each in kernels], gpu="amd:navi21"
    )
    assert "v_exp_f32" in first.listing
    assert [each.listing for each in rest] == [first.listing] * 2
    assert (first.subgroup_size, narrow.subgroup_size) == (64, 32)


@needs_lab
def test_a_device_of_this_machine_is_asked_under_its_tags(tmp_path):
    """A lab GPU plays that device, for a script that would fail if it were run twice."""
    command, environment = Lab.of_user().python_on("amd:navi21", tmp_path)
    python, script = tmp_path / "python", tmp_path / "script.py"
    python.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    python.chmod(0o755)
    script.write_text(f"""
import os, sys, vkt
from vkt._custom.statistics import statistics_of_each
os.mkdir({str(tmp_path / "once")!r})
sys.executable = {str(python)!r}
versions = map(vkt.Kernel({TABLE!r})._specialize, (128, 256))
print(*statistics_of_each([*versions], device="minimum"), sep="\\n")
""")
    result = run(python, script, env=dict.fromkeys(os.environ) | environment)
    assert result.returncode == 0, result.stderr
    for part in "RX 6800", "shared memory   4,096 bytes", "max_workgroup_invocations of 128":
        assert part in result.stdout


def crash(*_):
    print("the driver's last words", file=sys.stderr, flush=True)
    os.abort()


@needs_lab
def test_a_crash_of_the_driver_is_an_error(monkeypatch):
    monkeypatch.setattr(statistics, "_assess_here", crash)
    with pytest.raises(vkt.Error, match=r"nv:172 failed .* 'table'.*SIGABRT.*last words"):
        vkt.Kernel(TABLE, name="table").statistics(gpu="nv:172")


def test_what_cannot_be_asked_is_refused_with_the_cure(monkeypatch, tmp_path):
    kernel, physical = vkt.Kernel(TABLE), vkt.device()._physical
    monkeypatch.setattr(physical, "extensions", physical.extensions - {EXTENSION})
    monkeypatch.setenv("VKT_LAB", str(tmp_path))
    for keywords, error, words in [
        ({}, vkt.UnsupportedError, f"{EXTENSION}.*gpu="),
        ({"gpu": "amd:navi21"}, vkt.NoDeviceError, "vkt lab install|needs Linux on x86-64"),
        ({"gpu": "rtx"}, ValueError, "no GPU 'rtx'.*nv:172"),
        ({"gpu": 0}, TypeError, "gpu is a name"),
        ({"gpu": "nv:172", "device": "vulkan"}, TypeError, "device=.* or gpu="),
    ]:
        with pytest.raises(error, match=words):
            kernel.statistics(**keywords)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("driver", "reported", "expected"),
    [
        (
            "Intel open-source Mesa driver Mesa 24.0",
            {"Instruction Count": 90, "Spill Count": 2, "Scratch Memory Size": 1024},
            {"instructions": 90, "spills": 2, "scratch_bytes": 32},
        ),
        (
            "NVIDIA 570.86",
            {"Register Count": 40, "Local Memory Size": 2**36 + 16, "Shared Memory Size": 512},
            {"registers": 40, "scratch_bytes": 16, "shared_bytes": 512},
        ),
        ("AMD proprietary driver 24.1", {"numUsedVgprs": 24, "numUsedSgprs": 9}, {"registers": 24}),
        ("Honeykrisp Mesa 26", {"GPRs": 15, "Threads": 1024}, {"registers": 8, "occupancy": 32}),
        ("Another 1.0", {"GPRs": 15}, {}),
    ],
)
def test_a_drivers_names_and_units_become_the_common_ones(driver, reported, expected):
    found = interpreted("GPU", driver, 32, reported, None)
    told = {name: value for name, value in dataclasses.asdict(found).items() if value is not None}
    given = {"gpu": "GPU", "driver": driver, "subgroup_size": 32, "reported": reported}
    assert told == given | expected
    assert ("GPRs" in str(found)) == (not expected)
    assert {pickle.loads(pickle.dumps(found))} == {found}
