"""xarray holds tensors, and computes with them on the device."""

import numpy as np
import pytest
import xarray as xr

import vkt

DATA = np.random.default_rng(0).random((24, 50), "f4")
DATA[3, 4] = np.nan


def labelled(data):
    hours = np.arange(24)
    return xr.DataArray(data, {"hour": hours, "shift": ("hour", hours // 8)}, ("hour", "site"))


@pytest.mark.parametrize(
    "source",
    [
        "np.sqrt(a) * 2 + a.T",
        "a - a.mean('hour')",
        "a.std('site')",
        "a.sum(skipna=False)",
        "a.max('hour')",
        "a.median('site')",
        "a.quantile([0.25, 0.5], 'site')",
        "a.argmin('site')",
        "a.cumsum('hour')",
        "a.sel(hour=[5, 2]).isel(site=slice(None, None, -2))",
        "a.where(a > 0.5, 0)",
        "a.fillna(0).clip(0.2, 0.8).round(1)",
        "a.diff('hour')",
        "a.shift(site=1)",
        "a.roll(site=3)",
        "a.pad(site=2, mode='wrap')",
        "a.rolling(site=3).mean()",
        "a.coarsen(site=5).mean()",
        "a.groupby('shift').mean()",
        "a.weighted(a.fillna(0)).mean('site')",
        "a.stack(cell=('hour', 'site'))",
        "xr.concat([a, a], 'site')",
        "xr.dot(a.fillna(0), a.fillna(1), dim='site')",
    ],
)
def test_results_stay_on_the_device(source):
    a = labelled(vkt.asarray(DATA))
    before = vkt.device().stats().bytes_downloaded
    actual = eval(source, {"np": np, "xr": xr, "a": a})
    assert vkt.device().stats().bytes_downloaded - before < 100  # a few flags
    assert type(actual.data) is vkt.vTensor
    expected = eval(source, {"np": np, "xr": xr, "a": labelled(DATA)})
    assert actual.dims == expected.dims
    np.testing.assert_allclose(actual.to_numpy(), expected, rtol=1e-5, atol=1e-6)


def test_it_prints():
    assert "vTensor" in repr(labelled(vkt.asarray(DATA)))
