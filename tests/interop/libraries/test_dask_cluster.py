"""A real cluster of two processes on loopback."""

import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, wait
from helpers import TEXTURE, assert_same, target_text

import vkt
from vkt.dask import start_cluster, to_device, to_host

LIMIT = 16 << 20
PATIENCE = 120  # seconds; only a failing test takes them
X = np.random.default_rng(6).standard_normal((60, 40)).astype("f4")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    targets = [target_text(), target_text("staged")]
    folder = str(tmp_path_factory.mktemp("spill"))
    with (
        start_cluster(targets, memory_limit="16MiB", local_directory=folder) as cluster,
        Client(cluster, timeout=PATIENCE) as client,
    ):
        yield client


def spread(client, array):
    """Returns the array with half of its rows on each worker."""
    halves = []
    for half, worker in zip(np.split(array, 2), client.nthreads(), strict=True):
        lazy = to_device(half, (15, 20))
        halves.append(client.persist(lazy, workers=[worker], allow_other_workers=True))
    wait(halves, PATIENCE)
    return da.concatenate(halves)


def test_workers_spill_by_the_limit_that_they_inherit(monkeypatch):
    monkeypatch.setenv("VKT_MEMORY_LIMIT", "16MiB")
    monkeypatch.setattr("vkt._interop.dask.cluster.SpecCluster", lambda workers, *_, **__: workers)
    _, spilling = start_cluster(target_text())[0]["options"]["data"]
    assert spilling["target"] == LIMIT // 3


def test_each_worker_is_a_process_with_its_device_and_cap(client):
    found = client.run(lambda: (os.getpid(), str(vkt.device()), vkt.device().memory_limit))
    pids, devices, limits = zip(*found.values(), strict=True)
    assert len({os.getpid(), *pids}) == 3
    assert set(devices) == {str(vkt.device(target_text(tag))) for tag in (None, "staged")}
    assert limits == (LIMIT, LIMIT)


def test_nothing_listens_beyond_loopback(client):
    pids = os.getpid(), *client.run(os.getpid).values()
    sockets = [socket for pid in pids for socket in psutil.Process(pid).net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_chunks_cross_between_workers_and_stay_tensors(client):
    x = spread(client, X)
    for build in (
        lambda x: x - x[::-1].mean(axis=0),
        lambda x: x @ x.T,
        lambda x: x.var(),
        lambda x: x.argmax(axis=0),
    ):
        result = build(x).compute()
        assert type(result) is vkt.vTensor
        np.testing.assert_allclose(result.numpy(), build(X), 1e-4, 1e-4, strict=True)
    rolled = x.map_overlap(vkt.roll, depth=1, boundary="periodic", shift=1, axis=0)
    assert_same(rolled.compute(), np.roll(X, 1, axis=0))


def test_medians_and_transforms_stay_tensors(client):
    x = spread(client, X)
    for lazy, expected in (
        (da.median(x, axis=0), np.median(X, axis=0)),
        (da.fft.rfft(x.rechunk({1: -1})), np.fft.rfft(X)),
        (da.fft.ifft2(da.fft.fft2(x.rechunk(-1))).real, X),
    ):
        result = lazy.compute()
        assert (type(result), result.dtype) == (vkt.vTensor, lazy.dtype)
        np.testing.assert_allclose(result.numpy(), expected, 1e-4, 1e-4)


def test_tall_skinny_qr_and_svd(client):
    x = spread(client, X)[:, :6]
    q, r, u, s, vh = dask.compute(*da.linalg.qr(x), *da.linalg.svd(x))
    assert {type(each) for each in (q, r, u, s, vh)} == {vkt.vTensor}
    for product, expected in (q @ r, X[:, :6]), (u * s @ vh, X[:, :6]), (q.T @ q, np.eye(6)):
        np.testing.assert_allclose(product.numpy(), expected, atol=1e-5)
    np.testing.assert_allclose(s.numpy(), np.linalg.svd(X[:, :6])[1], 1e-5)


def test_the_precision_mode_reaches_the_workers(client):
    counts = np.arange(2400).reshape(60, 40)
    with vkt.precision("double"):
        lazy = spread(client, counts) / 7
    assert_same(lazy.compute(), counts / 7)


@pytest.mark.parametrize("method", ["tasks", "p2p"])
def test_rechunk(client, method):
    columns = spread(client, X).rechunk((60, 8), method=method)
    assert type(columns.blocks[0, 1].compute()) is vkt.vTensor
    assert_same(columns.compute(), X)


def test_textures_travel_and_reduce(client):
    host = (abs(X) * 50).astype("u1")
    x = to_device(TEXTURE.upload(host), (15, 20))
    assert x.blocks[1, 1].compute().storage_type.value == TEXTURE.storage
    np.testing.assert_allclose(x.std(axis=0).compute().numpy(), host.std(axis=0), strict=True)
    assert_same(x.rechunk((60, 8), method="p2p").compute(), host)


def test_jitted_functions_travel_and_nest(client):
    inner = vkt.jit(lambda block: block * 2)
    outer = vkt.jit(lambda block: inner(block) + 1)
    outer(vkt.asarray(X))  # traces stay at home
    assert_same(spread(client, X).map_blocks(outer).compute(), X * 2 + 1)


def test_a_bad_index_fails_its_own_computation_and_no_other(client):
    x = spread(client, X)
    picked = x.map_blocks(lambda block: block[vkt.asarray([0, 99])], meta=x._meta)
    with pytest.raises(IndexError, match="index 99"):
        picked.sum().compute()
    assert_same(to_host(x + 1).compute(), X + 1)


def large():
    """Returns 40 MiB in chunks of 1, which is more than both workers' devices hold."""
    return da.random.default_rng(1).random((5120, 2048), dtype="f4", chunks=(512, 512))


def test_an_array_larger_than_the_devices_spills(client):
    host = large().compute(scheduler="sync")
    assert host.nbytes > 2 * LIMIT
    x = to_device(large()).persist()
    wait(x, PATIENCE)
    assert sum(client.run(lambda dask_worker: len(dask_worker.data.disk)).values()) >= 16

    deviations = to_host(abs(x - x.mean(axis=0)).max(axis=1)).compute()
    np.testing.assert_allclose(deviations, abs(host - host.mean(axis=0)).max(axis=1), 1e-4)

    # In one piece it fits nowhere. That costs neither the array nor the workers' room.
    with pytest.raises(Exception, match=r"OutOfMemoryError|cannot allocate"):
        x.compute()
    assert np.array_equal(to_host(x + x).compute(), host + host)


@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
def test_small_slices_do_not_hold_their_chunks_on_the_device(client, storage_type):
    x = to_device(large()).map_blocks(vkt.asarray, storage_type=storage_type)
    with dask.config.set({"optimization.fuse.active": False}):
        rows = x[::512].persist()
    assert np.array_equal(to_host(rows).compute(), large()[::512].compute(scheduler="sync"))


def test_a_worker_lost_on_the_way_costs_no_result(client, tmp_path):
    gate = tmp_path / "open"

    def held(block, block_id):
        if block_id == (0, 0):
            (tmp_path / f"running-{os.getpid()}").touch()
            while not gate.exists():
                time.sleep(0.02)
        return block + 1

    x = spread(client, X)
    try:
        future = client.compute(x.map_blocks(held, meta=x._meta).sum(axis=0))
        deadline = time.monotonic() + PATIENCE
        while not (running := list(tmp_path.glob("running-*"))):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        started = {f"running-{nanny.pid}": nanny.pid for nanny in client.cluster.workers.values()}
        os.kill(started[running[0].name], signal.SIGKILL)
    finally:
        gate.touch()
    np.testing.assert_allclose(future.result(PATIENCE).numpy(), (X + 1).sum(axis=0), 1e-5)
    assert len(list(tmp_path.glob("running-*"))) == 2

    client.wait_for_workers(2, PATIENCE)
    test_each_worker_is_a_process_with_its_device_and_cap(client)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"targets": []}, ValueError, "at least one target"),
        ({"targets": ["software:99"]}, vkt.NoDeviceError, "software:99"),
        ({"memory_limit": 0.5}, ValueError, "in bytes"),
    ],
)
def test_bad_arguments_start_nothing(options, error, message):
    with pytest.raises(error, match=message):
        start_cluster(**options)
