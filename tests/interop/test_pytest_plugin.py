"""The pytest plugin. It is loaded with `-p`, so these pass with or without its entry point."""

import os
import re
import sys
import textwrap
from unittest.mock import Mock

import pytest
from helpers import SEARCH_PATH, run
from manual import ROOT, examples

import pytest_vkt
import vkt
from vkt._custom import checks

pytest_plugins = ["pytester"]

HEAD = '''
import threading, unittest, pytest, vkt
from vkt._custom import checks

STORE = vkt.Kernel("""
    layout(push_constant) uniform Push { int k; };
    layout(binding = 0) buffer Y { float y[]; };
    void main() { y[k] = 1; }
""")

def store(k):
    STORE(vkt.empty(4), groups=1, push=[k])
'''


@pytest.fixture
def outcomes(pytester, monkeypatch):
    """Runs tests in this process, and returns the report that decided each."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # Else pytester would forget the modules that vkt imports on first use, but not their objects.
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", lambda _: None)

    def run_tests(source, *options):
        path = pytester.makepyfile(HEAD + re.sub("(?m)^ {8}", "", source))
        device = vkt.device()
        recorder = pytester.inline_run("-p", "pytest_vkt", "--strict-markers", *options, path)
        del sys.modules[path.stem]
        assert (checks.default, vkt.device()) == (None, device)
        found = {}
        for report in recorder.getreports("pytest_runtest_logreport"):
            if report.when == "call" or not report.passed:
                found[report.nodeid.rpartition("::test_")[2]] = report
        return found

    return run_tests


def summary(reports):
    return {name: f"{report.when} {report.outcome}" for name, report in reports.items()}


def test_a_test_runs_on_each_target_with_the_checks_on(outcomes):
    source = """
        DEFAULT = vkt.device()

        @pytest.fixture(scope="module")
        def shared():
            return vkt.device()

        @pytest.fixture(autouse=True)
        def own():
            return vkt.device()

        def test_fixture(own, shared, vkt_device, request):
            assert own is vkt_device is vkt.device() and shared is DEFAULT
            assert vkt_device.index == DEFAULT.index and checks.default == "all"
            name = request.node.name[13:-1]
            assert vkt_device is DEFAULT if name == "current" else str(vkt_device).endswith(name)

        @pytest.mark.vkt_targets("minimum", checks="bounds")
        class TestMarked:
            @pytest.mark.parametrize("n", [7])
            def test_marker(self, n, own):
                assert str(own).endswith("+minimum") and checks.default == "bounds"

        def test_plain(request):
            assert vkt.device() is DEFAULT and checks.default is None
            assert not [name for name in request.fixturenames if "vkt" in name]
    """
    reports = outcomes(source)
    assert [report.longreprtext for report in reports.values() if not report.passed] == []
    targets = [f"fixture[{name}]" for name in ("current", "minimum", "apple-m1")]
    assert [name.partition("[")[0] for name in reports][3:] == ["marker", "plain"]
    assert list(reports)[:3] == targets


def test_the_marker_beats_the_option_which_beats_the_ini(outcomes, pytester):
    pytester.makeini("[pytest]\nvkt_targets = staged current")
    source = """
        @pytest.mark.vkt_targets
        def test_a(): pass

        @pytest.mark.vkt_targets("current")
        def test_b(): pass
    """
    assert list(outcomes(source)) == ["a[staged]", "a[current]", "b[current]"]
    options = "--vkt-targets=minimum,current", "--vkt-targets=minimum"
    assert list(outcomes(source, *options)) == ["a[minimum]", "a[current]", "b[current]"]


def test_a_late_error_fails_its_own_test(outcomes):
    source = """
        def test_late(vkt_device):
            store(4)

        def test_next(vkt_device):
            store(3)

        def test_both(vkt_device):
            store(5)
            assert False

        def test_skips(vkt_device):
            store(6)
            pytest.skip()

        def test_thread(vkt_device):
            thread = threading.Thread(target=store, args=[7])
            thread.start()
            thread.join()

        def test_expects(vkt_device):
            with pytest.raises(IndexError):
                store(8)
                vkt.synchronize()

        def test_unasked():
            vkt.ones(4)[vkt.asarray([9])]

        def test_after(vkt_device, recwarn):
            pass
    """
    reports = outcomes(source, "--vkt-targets=current")
    failed = [name for name, outcome in summary(reports).items() if outcome != "call passed"]
    assert failed == [f"{name}[current]" for name in ("late", "both", "skips", "thread")]
    phases = [reports[name].when for name in failed if reports[name].failed]
    assert phases == ["call", "call", "teardown", "call"]
    assert re.search(
        "(?s)wait at the test's end.*IndexError", reports["late[current]"].longreprtext
    )
    assert "also found IndexError" in dict(reports["both[current]"].sections)["Captured vkt call"]


def test_a_target_that_lacks_something_fails_unless_the_test_says_so(outcomes):
    source = """
        def wide(device):
            return device.limits.max_workgroup_invocations > 128

        def test_silent(vkt_device):
            vkt.empty(1, dtype=vkt.float64)

        @pytest.mark.vkt_targets(needs="float64")
        @pytest.mark.vkt_targets(needs=[wide])
        def test_needs():
            vkt.empty(1, dtype=vkt.float64)

        @pytest.mark.vkt_targets(needs=lambda device: True)
        def test_has(): pass
    """
    reports = outcomes(source, "--vkt-targets=minimum")
    assert list(summary(reports).values()) == ["call failed", "setup skipped", "call passed"]
    assert "needs=" in dict(reports["silent[minimum]"].sections)["Captured vkt call"]
    assert re.search("wide, float64|float64, wide", reports["needs[minimum]"].longreprtext)


def test_the_manual_s_tests_pass(outcomes):
    first, *tests, _ = examples(ROOT / "docs" / "testing.md")
    reports = outcomes(textwrap.indent("\n".join([first, *tests]), " " * 8))
    assert reports["double[minimum]"].passed
    assert reports["large_groups[minimum]"].skipped
    assert not [name for name, report in reports.items() if report.failed]


def test_mistakes_are_errors(outcomes):
    source = """
        @pytest.mark.vkt_targets("minimal")
        def test_target(): pass

        @pytest.mark.vkt_targets("discrete:99")
        def test_device(): pass

        @pytest.mark.vkt_targets(needs="float65")
        def test_need(): pass

        @pytest.mark.vkt_targets(checks=True)
        def test_level(): pass

        @pytest.mark.vkt_targets(need="float64")
        def test_keyword(): pass

        @pytest.mark.parametrize("vkt_device", ["minimum"], indirect=True)
        def test_indirect(vkt_device): pass

        @pytest.mark.vkt_targets
        class TestOld(unittest.TestCase):
            def test_unittest(self): pass
    """
    words = "minimal", "no device fits", "float65", "not True", "need=", "not to vkt", "unittest"
    reports = outcomes(source, "--vkt-targets=current", "--tb=line").values()
    for word, report in zip(words, reports, strict=True):
        assert (report.when, report.outcome) == ("setup", "failed")
        assert word in report.longreprtext


def test_it_starts_under_a_pytest_with_other_internals():
    pytest_vkt.pytest_addoption(Mock(), object())


def test_by_its_entry_point_it_is_idle_until_asked_and_works_under_xdist(tmp_path):
    info = tmp_path / "vkt-0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: vkt\nVersion: 0\n")
    (info / "entry_points.txt").write_text("[pytest11]\npytest_vkt = pytest_vkt\n")
    (info / "RECORD").write_text("vkt/__init__.py,,\npytest_vkt.py,,\n")
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_idle():\n"
        "    assert not {'vkt', 'numpy', 'cffi'} & set(sys.modules)\n"
        "def test_asked(vkt_device):\n"
        "    assert all(name.isidentifier() for name in vars(sys.modules['vkt'].types))\n"
    )
    options = "-p", "pytest_vkt", "-n", 1, "--vkt-targets=current", "--rootdir", tmp_path
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), SEARCH_PATH])}
    result = run(sys.executable, "-m", "pytest", *options, tmp_path, env=env)
    assert "2 passed" in result.stdout, result.stdout + result.stderr
