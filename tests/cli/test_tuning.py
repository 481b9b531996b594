"""`vkt tune`: what it chooses, what it stores, and what it makes of a bad file."""

import json

import pytest
from helpers import device_with, run_python, target_text

import vkt
from vkt import _cache
from vkt._cli import main
from vkt._kernels.launch import tuning
from vkt._kernels.launch.variants import KNOBS
from vkt._profiling import tuning as measuring
from vkt._profiling import workloads
from vkt._profiling.tuning import Trial, winner


@pytest.fixture
def runtime(monkeypatch, tmp_path, retune):
    """One with an empty cache."""
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    return retune()._runtime


@pytest.fixture
def choice(runtime):
    """A stored choice."""
    choices = {"transposes": tuning.candidates(runtime, "transposes")[-1]}
    tuning.store(runtime, choices)
    assert tuning.stored(runtime) == choices
    return choices


@pytest.fixture
def tune(runtime, monkeypatch, capsys):
    """Runs the command on one knob, by a clock under which its second candidate is faster."""
    knob, second = KNOBS["transposes"], tuning.candidates(runtime, "transposes")[1]
    monkeypatch.setattr(measuring, "KNOBS", {"transposes": knob})
    monkeypatch.setitem(workloads.WORKLOADS, "transposes", workloads.WORKLOADS["transposes"][:1])
    monkeypatch.setattr(measuring, "_seconds", lambda r, *_: 1 + (knob.read(r.tuning) != second))

    def run(*arguments):
        status = main(["tune", "--target", target_text(), *arguments])
        return status, *capsys.readouterr()

    run.fastest = second
    return run


def test_the_suite_sees_no_tuning_of_the_user_s():
    assert _cache.directory().name == "test-suite"
    assert tuning.stored(device_with()._runtime) == {}


def test_the_fastest_is_stored_for_this_device_alone_until_a_reset(runtime, tune):
    status, text, errors = tune()
    assert (status, errors) == (0, "")
    assert f"*  2.00x  {KNOBS['transposes'].label(tune.fastest)}" in text
    assert KNOBS["transposes"].read(tuning.tuning_for(runtime)) == tune.fastest
    later = "import vkt; print(vkt._kernels.launch.tuning.tuning_for(vkt.device()._runtime))"
    assert run_python(later) == str(tuning.tuning_for(runtime))
    assert tuning.stored(device_with("staged")._runtime) == {}
    for _ in range(2):
        assert tune("--reset")[0] == 0
        assert tuning.tuning_for(runtime) == tuning.with_choices(runtime, {})


@pytest.mark.parametrize("name", KNOBS)
def test_each_workload_passes_its_check_and_can_fail_it(rng, runtime, name):
    for make in workloads.WORKLOADS[name]:
        work = make(rng, 16)
        assert measuring._is_right(work)
        assert not work.is_right(work.call().numpy() + 1)
        assert measuring._seconds(runtime, work, 2) > 0


def test_a_wrong_candidate_is_reported_and_never_chosen(runtime, tune, monkeypatch):
    def broken(rng, side):
        x = vkt.zeros(3)
        return workloads.Workload(
            lambda: x + (KNOBS["transposes"].read(runtime.tuning) == tune.fastest),
            lambda result: not result.any(),
        )

    monkeypatch.setitem(workloads.WORKLOADS, "transposes", [broken])
    status, text, _ = tune("--json")
    default, wrong, *_ = json.loads(text)["knobs"]["transposes"]
    assert (status, wrong["right"], default["chosen"]) == (1, False, True)
    assert tuning.stored(runtime) == {}


def test_a_run_that_has_no_time_keeps_the_earlier_choice(runtime, choice, tune):
    status, text, _ = tune("--max-time", "1e-9")
    assert (status, tuning.stored(runtime)) == (0, choice)
    assert "Time ran out" in text


def test_an_interrupted_run_changes_nothing(runtime, choice, tune, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(measuring, "_seconds", interrupt)
    assert tune()[0] == 130
    assert tuning.stored(runtime) == choice
    assert tuning.tuning_for(runtime) == tuning.with_choices(runtime, choice)


def test_bad_arguments_and_a_cache_that_cannot_be_written(tune, monkeypatch, tmp_path):
    for time in "0", "-1", "nan", "inf", "soon":
        with pytest.raises(SystemExit, match="2"):
            tune(f"--max-time={time}")
    (tmp_path / "file").touch()
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path / "file" / "cache"))
    status, text, errors = tune()
    assert (status, text) == (1, "")
    assert "VKT_CACHE_DIR" in errors


@pytest.mark.parametrize(
    ("seconds", "wins"),
    [
        ([[0.8, 0.8]] * 9, True),
        ([[0.8, 0.8]] * 8 + [[9, 9]], True),  # one disturbed round
        ([[0.98, 0.98]] * 9, False),
        ([[0.5, 0.5]] * 5 + [[1.5, 1.5]] * 4, False),  # noise
        ([[0.2, 1.5]] * 9, False),  # at the cost of other work
        ([[0.5, 0.5]] * 3, False),  # too few rounds
    ],
)
def test_only_a_clear_gain_displaces_the_default(seconds, wins):
    default = Trial(("default",), None, seconds=[[1, 1]] * len(seconds))
    other = Trial(("other",), None, seconds=seconds)
    assert winner([default, other], None) is (other if wins else default)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(tuning.FORMAT.encode(), b"vkt tuning 0"),
        lambda text: text.replace(b"tile_side=", b"tile_side=99"),
        lambda text: text + b"unknown: x=1\n",
        lambda text: text + b"workgroups: workgroup=65536\n",
        lambda text: text + b"\xff\x00",
        lambda text: b"",
    ],
)
def test_a_file_that_names_no_candidate_is_ignored(runtime, choice, edit):
    key = tuning.key_of(runtime)
    _cache.write(key, edit(_cache.read(key)))
    assert tuning.tuning_for(runtime) == tuning.with_choices(runtime, {})


def test_a_damaged_or_foreign_file_is_ignored(runtime, choice):
    path, other = _cache.path_of(tuning.key_of(runtime)), device_with("staged")._runtime
    intact = path.read_bytes()
    _cache.path_of(tuning.key_of(other)).write_bytes(intact)
    assert tuning.stored(other) == {}
    for damaged in b"", intact[:-3], intact[1:], bytes([intact[0] ^ 1]) + intact[1:]:
        path.write_bytes(damaged)
        assert tuning.stored(runtime) == {}
    path.unlink()
    path.mkdir()
    assert tuning.stored(runtime) == {}


def test_a_candidate_past_the_device_s_limits_is_ignored(runtime):
    small = device_with("minimum")._runtime
    for name, candidate in ("workgroups", (256,)), ("float16 products", ((1, 1, 2, 2, 2),)):
        line = f"{tuning.FORMAT}\n{name}: {KNOBS[name].label(candidate)}\n"
        _cache.write(tuning.key_of(small), line.encode())
        assert tuning.stored(small) == {}
