"""vkt's pytest plugin, which runs a test on several targets with every check on.

pytest imports this at each start, in any project. So it stands outside the package `vkt`, and
imports that only for a test that asks for it.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from vkt import Device

_MARKER, _FIXTURE = "vkt_targets", "_vkt_target"
_DEFAULT_TARGETS = "current", "minimum", "apple-m1"
_HELP = (
    "the targets that vkt's tests run on: 'current', tags for the current device, or whole "
    f"targets such as discrete:1+staged (default: {','.join(_DEFAULT_TARGETS)})"
)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    parser.getgroup("vkt").addoption("--vkt-targets", action="append", metavar="A,B", help=_HELP)
    parser.addini("vkt_targets", _HELP, type="args")
    # pytest rewrites the asserts in all of a plugin's distribution, and has no public way out. That
    # breaks nothing, but adds names to vkt's modules, and seconds where it cannot keep bytecode.
    with suppress(AttributeError):
        pluginmanager.rewrite_hook._must_rewrite.discard("vkt")  # type: ignore[attr-defined]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{_MARKER}(*targets, checks='all', needs=()): run the test on each of vkt's targets, "
        "with those checks in every Kernel; skip a target that lacks what it needs",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marks = list(metafunc.definition.iter_markers(_MARKER))
    if marks and _FIXTURE not in metafunc.fixturenames:
        metafunc.fixturenames.append(_FIXTURE)
    if _FIXTURE in metafunc.fixturenames:
        config = metafunc.config
        choices = [mark.args for mark in marks]
        choices += config.getoption("vkt_targets"), config.getini("vkt_targets"), _DEFAULT_TARGETS
        targets = next(filter(None, map(_listed, choices)))
        metafunc.parametrize(_FIXTURE, targets, indirect=True)


def _listed(given: Any) -> list[str]:
    lists = (each if isinstance(each, (list, tuple)) else [each] for each in given or ())
    words = (word.strip() for each in lists for text in each for word in str(text).split(","))
    return list(dict.fromkeys(filter(None, words)))


def pytest_itemcollected(item: pytest.Item) -> None:
    """Set the target up before the test's own fixtures, but after those that tests share."""
    if not isinstance(item, pytest.Function):
        return
    if _FIXTURE in item.fixturenames or item.get_closest_marker(_MARKER):
        definitions = item._fixtureinfo.name2fixturedefs
        shared = {name for name, found in definitions.items() if found[-1].scope != "function"}
        names = dict.fromkeys([_FIXTURE, *item.fixturenames])
        item.fixturenames[:] = sorted(names, key=lambda name: name not in shared)


@pytest.fixture
def vkt_device(_vkt_target: Device, request: pytest.FixtureRequest) -> Device:
    """Each of vkt's targets in turn, as the current device, with the checks on in every Kernel."""
    if hasattr(request, "param"):
        pytest.fail(f"give the targets to @pytest.mark.{_MARKER}, not to vkt_device", pytrace=False)
    return _vkt_target


@pytest.fixture
def _vkt_target(request: pytest.FixtureRequest) -> Iterator[Device]:
    from vkt._custom import checks

    if not hasattr(request, "param"):
        pytest.fail(
            "pytest cannot repeat this test for vkt's targets: it must be a plain test function or "
            "method, not unittest's, and name vkt_device among its arguments or fixtures",
            pytrace=False,
        )
    level, needs = _options(request.node)
    device = _device(request.param)
    if lacking := [_name(need) for need in needs if not _has(device, need)]:
        pytest.skip(f"{device} lacks what the test needs: {', '.join(lacking)}")
    for error in _late_errors():
        message = f"work from before this test failed on the device: {error!r}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    before, checks.default = checks.default, level
    try:
        with device:
            yield device
    finally:
        checks.default = before
    for error in _late_errors():  # of a test that skipped, or of other fixtures' teardown
        raise error


def _options(node: pytest.Item) -> tuple[str, list[Any]]:
    from vkt._custom.checks import LEVELS

    level, needs = "all", list[Any]()
    for mark in reversed(list(node.iter_markers(_MARKER))):
        if unknown := sorted({*mark.kwargs} - {"checks", "needs"}):
            raise TypeError(f"{_MARKER} takes checks= and needs=, not {unknown[0]}=")
        level, more = mark.kwargs.get("checks", level), mark.kwargs.get("needs", ())
        needs += [more] if isinstance(more, str) or callable(more) else more
    if level not in LEVELS:
        raise ValueError(f"checks is one of {', '.join(map(repr, LEVELS))}, not {level!r}")
    return level, needs


def _device(target: str) -> Device:
    """Tags alone are for the current physical device, so that `VKT_TARGET` chooses that."""
    import vkt

    if target == "current":
        return vkt.device()
    if target.partition("+")[0].strip().lower() in vkt.Target.list_tags():
        target = f"{str(vkt.device()).partition('+')[0]}+{target}"
    return vkt.device(target)


def _has(device: Device, need: Any) -> bool:
    if callable(need):
        return bool(need(device))
    features = device.features
    known = [name for name in dir(features) if name[0] != "_"]
    known = [name for name in known if not callable(getattr(features, name))]
    if need not in known:
        raise ValueError(
            f"needs takes a function of the device, or {', '.join(known)}; not {need!r}"
        )
    return bool(getattr(features, need))


def _name(need: Any) -> str:
    return str(getattr(need, "__name__", need))


def _late_errors() -> Iterator[Exception]:
    """Wait for the devices, and take the errors that no thread has got yet."""
    from vkt import synchronize
    from vkt._vulkan.deferred import outstanding, raise_deferred

    try:
        synchronize()
    except Exception as error:
        yield error.with_traceback(None)
    for ticket in [each for each in list(outstanding) if not each.is_delivered]:
        try:
            raise_deferred([ticket])
        except Exception as error:
            yield error.with_traceback(None)


def _target_of(item: pytest.Item) -> Device | None:
    return (getattr(item, "funcargs", None) or {}).get(_FIXTURE)


@pytest.hookimpl(trylast=True)  # so after the test, if that passed
def pytest_runtest_call(item: pytest.Item) -> None:
    """The wait at the test's end. In a teardown, its error would leave the test itself passed."""
    if _target_of(item) and (error := next(_late_errors(), None)):
        raise error


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """Add what else is known to the report of a test that failed."""
    if not (device := _target_of(item)) or call.when != "call" or not call.excinfo:
        return
    if isinstance(raised := call.excinfo.value, pytest.skip.Exception):
        return
    from vkt import LimitError, UnsupportedError

    notes = [f"The device also found {type(error).__name__}: {error}" for error in _late_errors()]
    if isinstance(raised, (LimitError, UnsupportedError)):
        notes.append(
            f"If the test need not run on {device}, say what it needs with "
            f"@pytest.mark.{_MARKER}(needs=...), or choose other targets with --vkt-targets."
        )
    if notes:
        item.add_report_section("call", "vkt", "\n".join(notes))
