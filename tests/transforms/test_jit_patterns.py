"""A jitted call gives what the plain call gives, or says that it cannot."""

import warnings

import pytest
from jit_patterns import CHANGES, ESCAPES, FILLS, PURE, READS, WARNS

import vkt
from vkt._transforms.jit import cache

EVERY = READS | PURE | FILLS | CHANGES | WARNS | ESCAPES


@pytest.fixture
def run(monkeypatch):
    """Gives whether a pattern is right when jitted, its warnings, and how many traces it made."""
    traces, make = [], cache.Trace
    monkeypatch.setattr(cache, "Trace", lambda *a, **k: traces.append(1) or make(*a, **k))

    def compare(name):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            got = EVERY[name](vkt.jit)
        messages = [str(each.message) for each in caught if "jitted" in str(each.message)]
        return got == EVERY[name](lambda plain: plain), messages, len(traces)

    return compare


@pytest.mark.parametrize("name", READS)
def test_a_change_to_what_was_read_gets_one_new_trace(run, name):
    first, _, third, _ = READS[name](lambda plain: plain)
    assert first != third
    assert run(name) == (True, [], 2)


@pytest.mark.parametrize("name", PURE)
def test_a_pure_function_neither_warns_nor_traces_twice(run, name):
    assert run(name) == (True, [], 1)


@pytest.mark.parametrize("name", FILLS)
def test_filling_a_cache_is_right_and_silent(run, name):
    assert run(name)[:2] == (True, [])


@pytest.mark.parametrize("name", CHANGES)
def test_a_function_that_changes_state_is_right_and_warns_once(run, name):
    is_right, (message,), _ = run(name)
    assert is_right
    assert "jit_patterns.py:" in message
    assert "traced on every call" in message


@pytest.mark.parametrize("name", WARNS)
def test_what_a_replay_cannot_do_is_said_once(run, name):
    _, (message,), traces = run(name)
    assert "later calls will not" in message or "more than vkt can watch" in message
    assert traces == 1


@pytest.mark.parametrize("name", EVERY)
def test_check_gives_the_plain_results_and_warns_of_what_escapes(run, monkeypatch, name):
    monkeypatch.setenv("VKT_JIT", "check")
    is_right, messages, _ = run(name)
    assert is_right
    differences = [each for each in messages if "its replay would have done" in each]
    assert len(differences) == (name in ESCAPES or name == "a_list_past_the_limit")
    assert bool(messages) == (name in CHANGES | WARNS | ESCAPES)
