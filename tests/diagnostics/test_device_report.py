"""`vkt report`: its rows, its file, its peers, and what it does when one of them fails."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import FULL_SWEEP

import vkt
from benchmarks import workloads
from vkt._cli import main, selftest
from vkt._diagnostics.comparison import MismatchError
from vkt._diagnostics.report import libraries, runner
from vkt._diagnostics.report.libraries import NumPy, Times, Vkt
from vkt._diagnostics.report.rows import rows_for

SIDE = runner.SHORTEST_SIDE
ROWS = rows_for(SIDE)


@pytest.fixture
def report(monkeypatch, tmp_path, capsys):
    """Gives the status, the text and the file of a small report, with one check for a selftest."""
    check = selftest.check
    monkeypatch.setattr(selftest, "check", lambda d, _, r: check(d, ["storage/fills"], r))
    monkeypatch.setattr(runner, "side_for", lambda _: SIDE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*arguments, **peers):
        for name in libraries.PEERS:
            source = "from mock_cuda import *\nfrom mock_cuda import __version__\n"
            (tmp_path / f"{name}.py").write_text(source + peers.get(name, "GPUS.clear()"))
        status = main(["report", *arguments])
        (file,) = tmp_path.glob("vkt-report-*.json")
        return status, capsys.readouterr().out, json.loads(file.read_text())

    return run


@pytest.mark.parametrize("name", list(ROWS)[:: 1 if FULL_SWEEP else 4])
def test_a_row_is_right_on_this_device(name):
    call, check = runner.prepare(Vkt(), SIDE, name)
    check(call())


@pytest.mark.parametrize("name", ROWS)
def test_a_row_s_check_sees_one_wrong_element(name):
    call, check = runner.prepare(NumPy(), SIDE, name)
    result = call()
    results = [np.array(each) for each in (result if isinstance(result, list) else [result])]
    check(results)
    last = results[-1].reshape(-1)
    last[-1] += 1 if ROWS[name].flops else 0.01 * max(abs(last[-1]), 1)
    with pytest.raises(MismatchError):
        check(results)


def test_the_benchmark_s_workloads_are_rows_with_the_same_programs(rng):
    assert workloads.WORKLOADS.keys() <= ROWS.keys()
    for name, workload in workloads.WORKLOADS.items():
        arrays = [each.make(rng) for each in ROWS[name].inputs]
        ours = arrays
        if name == "preprocess":  # the benchmark crops a picture of one size
            arrays = workload.inputs()
            ours = [arrays[0][28:-28], *arrays[1:]]
        got, wanted = ROWS[name].program(NumPy(), *ours), workload.program(np, *arrays)
        for a, b in zip(runner._listed(got), runner._listed(wanted), strict=True):
            np.testing.assert_array_equal(a, b, name)


@pytest.mark.parametrize(
    ("kind", "free", "limit", "side"),
    [
        ("discrete", 80 << 30, "", 8192),
        ("discrete", None, "", 8192),
        ("integrated", 3 << 30, "", 4096),
        ("discrete", 80 << 30, "64MiB", 1024),
        ("software", 80 << 30, "", 2048),
        ("discrete", 0, "", 256),
    ],
)
def test_sizes_fit_the_free_memory(monkeypatch, kind, free, limit, side):
    monkeypatch.setenv("VKT_MEMORY_LIMIT", limit)
    memory = replace(vkt.device().memory, size=80 << 30, free=free)
    assert (
        runner.side_for(SimpleNamespace(kind=kind, memory=memory, limits=vkt.device().limits))
        == side
    )


def test_a_result_that_goes_wrong_while_it_is_timed_has_no_time():
    class Tiring(NumPy):
        def release(self):
            pass

        def time(self, call):
            self.download = np.zeros_like
            return Times([1], [1])

    assert "elements are wrong" in runner._measure(Tiring(), SIDE, "add")["error"]


def test_the_file_and_the_table(report):
    same_gpu = f"GPUS.append({vkt.device().name!r})"
    status, text, file = report("add", "matmul", "upload", cupy=same_gpu, torch="")
    assert (status, file["complete"], file["selftest"]["passed"]) == (0, True, ["storage/fills"])
    assert file["peers"] == {
        "cupy": {"version": "0.mock", "device": vkt.device().name},
        "torch": {"version": "0.mock", "device": "Another GPU"},
    }
    rows = file["rows"]
    assert list(rows) == ["dense_copy", "upload", "add", "matmul"]
    for library in "vkt", "cupy", "torch":
        copy, upload, add, product = (row[library] for row in rows.values())
        assert add["seconds"] == add["device"]["median"]
        assert upload["seconds"] == upload["total"]["median"]
        assert add["gb_per_s"] == pytest.approx(12 * SIDE**2 / add["seconds"] / 1e9)
        assert add["share_of_copy"] == pytest.approx(1.5 * copy["seconds"] / add["seconds"])
        assert product["gflop_per_s"] == pytest.approx(SIDE**3 / 4 / product["seconds"] / 1e9)
    calls = 0.004 / rows["add"]["cupy"]["seconds"]
    assert calls == pytest.approx(round(calls))
    lines = {line.split()[0]: line for line in text.splitlines() if line}
    assert lines["vkt"].split()[-2:] == ["CuPy", "PyTorch"]
    assert f"{rows['add']['vkt']['share_of_copy']:.0%}" in lines["add"]
    assert (lines["upload"].count("*"), lines["add"].count("*")) == (3, 0)
    assert file["file"] in lines["All"]


FAULTY_PEER = """
import faulthandler, numpy
def linspace(*_, **__): raise MemoryError("no room")
def sort(x): faulthandler._read_null()
def asnumpy(x): return numpy.array(x) + (x.ndim == 2)
"""


def test_it_goes_on_past_a_peer_that_raises_crashes_or_is_wrong(report):
    status, text, file = report("transpose", "linspace", "sort", "scan", cupy=FAULTY_PEER)
    errors = {name: row["cupy"].get("error", "") for name, row in file["rows"].items()}
    assert "elements are wrong" in errors["transpose"]
    assert errors["linspace"].startswith("MemoryError: no room")
    assert errors["sort"].startswith("the process crashed")
    assert (status, errors["scan"]) == (0, "")
    assert "FAILED     sort, in CuPy: the process crashed" in text
    assert "PyTorch    left out: it has no CUDA device" in text


def failing_vkt(target, side, name):
    if name == "dense_copy":
        raise vkt.DeviceLostError("gone")
    return runner.measure_vkt(target, side, name)


def test_it_goes_on_past_a_lost_device_even_without_the_copy(report, monkeypatch):
    monkeypatch.setattr(runner, "measure_vkt", failing_vkt)
    status, text, file = report("add", "--json", torch="import no_such_library")
    assert (status, json.loads(text)) == (1, file)
    copy, add = (row["vkt"] for row in file["rows"].values())
    assert copy["error"].startswith("DeviceLostError: gone")
    assert "gb_per_s" in add
    assert "share_of_copy" not in add
    assert file["peers"]["torch"]["absent"].startswith("ModuleNotFoundError")


def test_the_file_has_each_row_as_it_ends_and_after_ctrl_c(report, monkeypatch, tmp_path):
    def interrupted(library, device, side, names):
        yield names[0], {"device": None, "total": {"median": 1.0, "spread": 0.0}}
        (file,) = tmp_path.glob("*.json")
        assert list(json.loads(file.read_text())["rows"]) == ["dense_copy"]
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "measure_rows", interrupted)
    status, text, file = report()
    assert (status, file["complete"], file["interrupted"]) == (130, False, True)
    assert "1 s*" in text  # a device without timestamps
    assert "incomplete" in text


def test_bad_arguments_are_errors_before_any_work(tmp_path, capsys):
    precious = tmp_path / "notes.json"
    precious.write_text("mine")
    for arguments, message in [
        (["-o", precious], "notes.json exists"),
        (["-o", tmp_path / "nowhere" / "r.json"], "r.json: No such file"),
        (["-o", tmp_path / "r.json", "adds"], "no row matches 'adds'; there are dense_copy, "),
    ]:
        assert main(["report", *map(str, arguments)]) == 1
        assert message in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
