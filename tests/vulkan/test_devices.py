"""Targets, devices, the current device and the software warning."""

import asyncio
import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from errands import private_device
from helpers import TAGS, assert_same, counting, device_with, run_python, target_text

import vkt

LIMITS = [
    "max_image_dimension_2d",
    "max_image_dimension_3d",
    "max_allocation_size",
    "max_push_constants_size",
    "max_workgroup_count",
    "max_workgroup_invocations",
    "max_shared_memory_size",
]
FEATURES = ["float64", "int64", "storage_8bit", "storage_16bit"]


def test_kinds_and_tags():
    assert vkt.Target.list_kinds() == ["vulkan", "discrete", "integrated", "virtual", "software"]
    assert sorted(vkt.Target.list_tags()) == sorted(TAGS)


@pytest.mark.parametrize("text", ["vulkan", "discrete:1+minimum", "software+minimum+staged"])
def test_a_target_is_a_value_that_needs_no_such_device(text):
    target = vkt.Target(text)
    assert str(target) == text
    assert target == vkt.Target(text) != vkt.Target("virtual")
    assert hash(target) == hash(vkt.Target(text))


def test_a_bare_tag_means_vulkan():
    assert vkt.Target("minimum") == vkt.Target("vulkan+minimum")


@pytest.mark.parametrize(
    ("text", "known"), [("cuda", vkt.Target.list_kinds()), ("vulkan+tiny", TAGS)]
)
def test_an_unknown_name_lists_the_known_ones(text, known):
    with pytest.raises(ValueError, match=text.split("+")[-1]) as error:
        vkt.Target(text)
    assert all(name in str(error.value) for name in known)


@pytest.mark.parametrize("text", ["vulkan:", "vulkan:-1", "vulkan:x", "vulkan:0:1", "vulkan+", ":"])
def test_a_malformed_target(text):
    with pytest.raises(ValueError, match=r"target|index|tag|kind"):
        vkt.Target(text)


def test_a_device_that_is_not_there():
    present = {device.kind for device in vkt.devices()}
    absent = [kind for kind in vkt.Target.list_kinds()[1:] if kind not in present]
    for text in [*absent, "vulkan:99"]:
        with pytest.raises(vkt.NoDeviceError, match=text):
            vkt.device(text)


def test_devices_describe_themselves():
    devices = vkt.devices()
    assert [device.index for device in devices] == list(range(len(devices)))
    assert any(device is device_with() for device in devices)
    for device in devices:
        assert isinstance(device, vkt.Device)
        assert device.kind in vkt.Target.list_kinds()[1:]
        assert device.name
        assert device.driver
        assert device.memory
        assert device.name in repr(device)


def test_the_index_of_a_target_counts_within_its_kind():
    kind = vkt.device().kind
    for index, device in enumerate(device for device in vkt.devices() if device.kind == kind):
        assert vkt.device(f"{kind}:{index}") is device


def test_there_is_one_device_for_each_set_of_tags():
    text = target_text("minimum+staged")
    device = vkt.device(text)
    for spelling in (device, text, vkt.Target(text), target_text("staged+minimum")):
        assert vkt.device(spelling) is device
        assert vkt.empty(1, device=spelling).device is device
    assert len({device, device_with(), *map(device_with, TAGS)}) == len(TAGS) + 2


@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_only_restricts(tag):
    real, tagged = device_with(), device_with(tag)
    assert (tagged.index, tagged.kind) == (real.index, real.kind)
    for name in LIMITS:
        limit = np.asarray(getattr(tagged.limits, name))
        assert np.all((limit > 0) & (limit <= getattr(real.limits, name))), name
    for name in FEATURES:
        assert getattr(tagged.features, name) <= getattr(real.features, name), name


def test_minimum_is_what_vulkan_guarantees():
    device = device_with("minimum")
    limits = [getattr(device.limits, name) for name in LIMITS]
    assert limits == [4096, 256, 2**30, 128, (65535,) * 3, 128, 16384]
    assert not any(getattr(device.features, name) for name in FEATURES)


def test_apple_has_no_float64():
    assert not device_with("apple-m1").features.float64


def test_under_staged_every_transfer_is_a_command():
    device = device_with("staged")
    start = device.stats().copies
    t = vkt.asarray(counting((5,)), device=device)
    device.synchronize()
    uploaded = device.stats().copies
    assert_same(t, counting((5,)))
    assert start < uploaded < device.stats().copies


def test_with_makes_a_device_current_and_nests():
    default = vkt.device()
    with device_with("minimum") as outer:
        assert vkt.device() is outer is device_with("minimum")
        with device_with("staged") as inner:
            assert vkt.zeros(1).device is inner
            with outer:
                assert vkt.asarray([1]).device is outer
            assert vkt.device() is inner
        assert vkt.vTensor((1,)).device is outer
    assert vkt.device() is default


def test_an_exception_restores_the_current_device():
    default = vkt.device()
    with pytest.raises(KeyError), device_with("apple-m1"):
        raise KeyError
    assert vkt.device() is default


def test_the_current_device_belongs_to_one_thread():
    default = vkt.device()
    with ThreadPoolExecutor(1) as pool, device_with("minimum") as mine:
        assert pool.submit(vkt.device).result() is default
        theirs = pool.submit(device_with("staged").__enter__).result()
        assert vkt.device() is mine
        assert pool.submit(vkt.device).result() is theirs


def test_the_current_device_belongs_to_one_asyncio_task():
    async def made():
        await asyncio.sleep(0)
        return vkt.ones(1).device

    async def within(tag):
        with device_with(tag):
            return (
                await made(),
                await asyncio.create_task(made()),
                await asyncio.to_thread(vkt.device),
            )

    async def together():
        return await asyncio.gather(within("minimum"), made(), within("staged"))

    default, small, staged = vkt.device(), device_with("minimum"), device_with("staged")
    assert asyncio.run(together()) == [(small, small, default), default, (staged, staged, default)]
    assert vkt.device() is default


def test_an_async_generator_that_another_task_closes_gives_the_device_back():
    async def batches():
        with device_with("minimum"):
            yield vkt.device()

    async def first():
        source = batches()
        inside = await anext(source)
        await asyncio.create_task(source.aclose())
        return inside, vkt.device()

    assert asyncio.run(first()) == (device_with("minimum"), vkt.device())


def test_results_follow_their_operands():
    t = vkt.zeros((2, 3), device=device_with())
    with device_with("staged"):
        results = [t.copy(), t.T.reshape(-1), t.to(storage_type="texture_2d"), vkt.asarray(t)]
    assert all(result.device is t.device for result in results)


def test_assignment_does_not_mix_devices():
    t = vkt.zeros(3, device=device_with())
    with pytest.raises(ValueError, match="device"):
        t[...] = vkt.ones(3, device=device_with("staged"))
    assert t.tolist() == [0, 0, 0]


def test_stats_limits_and_features_are_frozen():
    device = vkt.device()
    for value in (device.stats(), device.limits, device.features):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, 0)


def test_stats_count_work():
    device = vkt.device()
    before = device.stats()
    t = vkt.asarray(counting((5, 7)))
    assert_same(t.T.contiguous().copy(), counting((5, 7)).T)
    after = device.stats()
    assert after.bytes_uploaded - before.bytes_uploaded == 140
    assert after.bytes_downloaded - before.bytes_downloaded == 140
    assert after.dispatches - before.dispatches == 1
    for name in ("copies", "barriers", "submits"):
        assert getattr(after, name) > getattr(before, name), name
    assert after.bytes_reserved >= after.bytes_in_use >= t.nbytes
    assert after.allocations >= 1


def test_stats_count_each_pipeline_once():
    with private_device() as device:
        x = vkt.asarray([1.0, 2.0], device=device)
        kernel = vkt.Kernel("layout(local_size_x = 1) in; void main() {}")
        counts = [device.stats().pipelines_built]
        for call in [x.__neg__] * 2 + [lambda: kernel(groups=1)] * 2:
            with device:
                call()
            counts.append(device.stats().pipelines_built)
    assert counts == [0, 1, 1, 2, 2]


def test_synchronize_submits_and_empty_cache_spares_live_tensors():
    device = vkt.device()
    for synchronize in (vkt.synchronize, device.synchronize):
        synchronize()
        submits = device.stats().submits
        t = vkt.asarray(counting((5, 7))).T.contiguous()
        synchronize()
        assert device.stats().submits > submits
    pending = t.T.contiguous()
    del t
    device.empty_cache()
    assert_same(pending, counting((5, 7)))


def test_the_environment_names_the_default_target():
    source = """
        import os, vkt
        print(vkt.zeros(1).device is vkt.device() is vkt.device(os.environ["VKT_TARGET"]))
        print(vkt.device().limits.max_image_dimension_3d)
    """
    output = run_python(source, {"VKT_TARGET": f"{vkt.device().kind}+minimum"})
    assert output.split() == ["True", "256"]


def test_a_bad_target_in_the_environment_fails_on_first_use():
    source = """
        import vkt
        try:
            vkt.zeros(1)
        except ValueError as error:
            print(error)
    """
    output = run_python(source, {"VKT_TARGET": "cuda"})
    assert "cuda" in output
    assert "discrete" in output


WARNINGS = """
    import json, warnings, vkt
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for device in {devices}:
            vkt.asarray([1], device=device).numpy()
    print(json.dumps([(w.category.__name__, str(w.message)) for w in caught]))
"""


def test_a_software_device_warns_once():
    source = WARNINGS.format(devices=[None, None, "vulkan", "minimum"])
    caught = json.loads(run_python(source, {"VKT_TARGET": None}))
    only_software = all(device.kind == "software" for device in vkt.devices())
    assert [category for category, _ in caught] == ["RuntimeWarning"] * only_software
    assert all("software" in message for _, message in caught)


@pytest.mark.parametrize("target", ["software", "software:0+staged"])
def test_naming_software_in_the_environment_silences_every_spelling(target):
    source = WARNINGS.format(devices=["vulkan", "minimum", "vulkan+staged"])
    assert json.loads(run_python(source, {"VKT_TARGET": target})) == []


def test_a_device_asked_for_by_kind_does_not_warn():
    kind = vkt.device().kind
    source = WARNINGS.format(devices=[kind, f"{kind}:0+staged"])
    assert json.loads(run_python(source, {"VKT_TARGET": None})) == []
