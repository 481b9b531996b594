"""Fixtures for the whole suite, and the rule that a validation message is a failure."""

import gc
import logging
import os
import random
import zlib
from collections import defaultdict
from importlib.util import find_spec

import numpy as np
import pytest

from vkt import _cache
from vkt._kernels.launch import tuning

pytest.register_assert_rewrite("helpers")


class _Recorder(logging.Handler):
    """Keeps what vkt logs: with VKT_DEBUG=1, the messages of the validation layers."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.records = []

    def emit(self, record):
        self.records.append(record)

    def take(self):
        messages = [record.getMessage() for record in self.records]
        self.records.clear()
        return messages


_recorder = _Recorder()


def pytest_addoption(parser):
    parser.addoption("--require-kompute", action="store_true", help="fail, not skip, without kp")
    parser.addoption("--interop", action="store_true", help="also test with other libraries")


def pytest_ignore_collect(collection_path, config):
    """Those libraries are large, so `make test` does without them; `make test-interop` has them."""
    return (collection_path.name == "libraries" and not config.getoption("interop")) or None


def pytest_runtest_setup(item):
    if item.get_closest_marker("kompute") and not find_spec("kp"):
        if item.config.getoption("require_kompute"):
            pytest.fail("kp is not installed", pytrace=False)
        pytest.skip("needs kp: make test-kompute")
    if (marker := item.get_closest_marker("numpy2")) and np.__version__.startswith("1."):
        pytest.skip(f"the oracle needs NumPy 2 for {marker.args[0]}")


def pytest_configure(config):
    # A cache of the suite's own, for child processes too, has no tuning of the user's in it.
    if _cache.directory().name != "test-suite":
        os.environ["VKT_CACHE_DIR"] = str(_cache.directory().absolute() / "test-suite")
    os.environ.setdefault("VKT_LAB", str(config.rootpath / ".tools" / "lab"))  # of `make lab`
    config.addinivalue_line("filterwarnings", "ignore:.*software:RuntimeWarning")
    # So every jitted function of the suite shows that a pure one does not warn.
    config.addinivalue_line("filterwarnings", "error:.*the jitted function:RuntimeWarning")
    config.addinivalue_line("filterwarnings", "ignore:.*adds to the list 'traces':RuntimeWarning")
    logging.getLogger("vkt").addHandler(_recorder)


def pytest_collection_finish():
    gc.freeze()  # vkt collects garbage when memory runs out, which need not walk all the tests


def pytest_unconfigure():
    logging.getLogger("vkt").removeHandler(_recorder)


def _fail_on(messages, when):
    if messages:
        pytest.fail(f"vkt logged {when}:\n" + "\n".join(messages), pytrace=False)


@pytest.fixture(scope="session")
def _stray_messages():
    # A fixture's failure reaches the exit status from an xdist worker too; a hook's does not.
    messages = []
    yield messages
    gc.collect()
    _fail_on(messages + _recorder.take(), "outside any test")


@pytest.fixture(autouse=True)
def validation_records(_stray_messages):
    """The list of records logged during this test, which fails unless it ends up empty."""
    _stray_messages.extend(_recorder.take())
    yield _recorder.records
    _fail_on(_recorder.take(), "during the test")


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name, so that a failure repeats when run alone."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def retune():
    """Gives a device that has no plan from before, and uses a `Tuning` until the test ends."""
    from helpers import device_with  # after its assertions are set to be rewritten

    used = []

    def choose(chosen=None, tag=None):
        used.append(device_with(tag))
        tuning.use(used[-1]._runtime, chosen)
        return used[-1]

    yield choose
    for device in used:
        tuning.use(device._runtime, None)


@pytest.fixture
def tuned(retune):
    """Gives a device on which even small copies take one tuning's wide paths."""
    from helpers import VARIANTS

    return lambda name, tag=None: retune(VARIANTS[name]._replace(simple_below=0), tag)


def pytest_collection_modifyitems(config, items):
    """VKT_TEST_SWEEP=thin keeps a seeded tenth of each test's cases; sparse, a third of that."""
    if (sweep := os.environ.get("VKT_TEST_SWEEP")) not in ("thin", "sparse"):
        return
    cases = defaultdict(list)
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    kept = set()
    for name, own in cases.items():
        # Each of CI's runs takes other cases, and a new test changes no other's.
        chance = random.Random(name + np.__version__[0] + os.environ.get("VKT_DEBUG", ""))
        if sweep == "thin" or zlib.crc32(name.encode()) % 3 == 0:
            kept.update(chance.sample(own, -(-len(own) // 10)))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]
