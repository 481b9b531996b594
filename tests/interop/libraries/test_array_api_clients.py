"""SciPy, scikit-learn, einops and array-api-extra compute with tensors, on the device."""

import array_api_extra as xpx
import einops.array_api as einops
import numpy as np
import pytest
import sklearn
from scipy import cluster, differentiate, fft, integrate, linalg, ndimage, signal, special, stats
from sklearn import (
    decomposition,
    discriminant_analysis,
    linear_model,
    metrics,
    model_selection,
    naive_bayes,
    preprocessing,
)

import vkt

_MODULES = [cluster, differentiate, fft, integrate, linalg, ndimage, signal, special, stats]
_MODULES += [decomposition, discriminant_analysis, linear_model]
_MODULES += [metrics, model_selection, naive_bayes, preprocessing]
MODULES = {each.__name__.split(".")[-1]: each for each in _MODULES} | {"einops": einops, "xpx": xpx}

_rng = np.random.default_rng(0)
ARRAYS = {
    "x": _rng.random((400, 6), "f4") + 0.5,
    "y": _rng.integers(0, 3, 400),
    "u": _rng.random(2000, "f4") + 0.5,
    "v": _rng.random(2000, "f4") + 0.5,
    "i": _rng.integers(0, 3, 2000),
    "j": _rng.integers(0, 3, 2000),
}
# The libraries read flags and counts to check their input. The smallest array has 3,200 bytes.
FLAG_BYTES = 1000

SCIPY = [
    "special.logsumexp(x, axis=1)",
    "special.softmax(x, axis=1)",
    "stats.zscore(x)",
    "stats.describe(x)",
    "stats.gmean(x)",
    "stats.trim_mean(u, 0.1)",
    "stats.quantile(u, 0.3)",
    "stats.rankdata(u)",
    "integrate.trapezoid(u, dx=0.5)",
    "integrate.cumulative_simpson(u)",
    "differentiate.derivative(lambda t: t * t, u).df",
    "cluster.vq.whiten(x)",
    "fft.ifft(fft.fft(u, 2003))",
    "fft.irfftn(fft.rfftn(x, norm='ortho'), x.shape, norm='ortho')",
    "fft.fftshift(fft.rfft(u, norm='forward'))",
    "signal.fftconvolve(u, v[:31])",
    "signal.oaconvolve(u, v[:31], 'same')",
    "signal.correlate(x, x[:9, :2], 'valid', 'fft')",
    "signal.hilbert(u)",
    "signal.resample(u, 1500)",
]
SCIKIT_LEARN = [
    "preprocessing.MinMaxScaler().fit_transform(x)",
    "preprocessing.StandardScaler().fit_transform(x)",
    "preprocessing.PolynomialFeatures(2).fit_transform(x)",
    "preprocessing.LabelEncoder().fit_transform(i + 5)",
    "preprocessing.normalize(x)",
    "metrics.mean_squared_error(x, x * x, multioutput='raw_values')",
    "metrics.pairwise.cosine_similarity(x, x[:5])",
    "metrics.pairwise.rbf_kernel(x)",
    "model_selection.train_test_split(x, y, random_state=0)",
    "naive_bayes.GaussianNB().fit(x, y).predict_proba(x)",
    "decomposition.PCA(2, svd_solver='full').fit_transform(x * x[0] ** 4)",
    "decomposition.PCA(2, svd_solver='covariance_eigh').fit(x * x[0] ** 4).components_",
    "linear_model.Ridge(solver='svd').fit(x, u[:400]).predict(x)",
    "discriminant_analysis.LinearDiscriminantAnalysis().fit(x, y).predict_proba(x)",
]
EINOPS = [
    "einops.rearrange(x, '(a b) c -> b (c a)', a=4)",
    "einops.rearrange([x, x + 1], 'k a b -> a (k b)')",
    "einops.reduce(x, '(a b) c -> a c', 'mean', a=4)",
    "einops.repeat(x, 'a b -> a (b k)', k=2)",
    "einops.pack([x, x[:, 0]], 'a *')[0]",
    "einops.unpack(x, [(2,), (2, 2)], 'a *')",
]
EXTRA = [
    "xpx.cov(x.T)",
    "xpx.kron(x, x[:2])",
    "xpx.pad(x, 2)",
    "xpx.sinc(x)",
    "xpx.one_hot(i, 3)",
    "xpx.setdiff1d(i, j[:1])",
    "xpx.at(x, x > 1).set(0, copy=True)",
    "xpx.apply_where(u > 1, u, lambda t: 2 * t, fill_value=0)",
]


def leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for item in result for leaf in leaves(item)]
    return [result]


def on_both(source):
    """The results with tensors, for which no array was downloaded, and those with NumPy."""
    tensors = {name: vkt.asarray(array) for name, array in ARRAYS.items()}
    before = vkt.device().stats().bytes_downloaded
    with sklearn.config_context(array_api_dispatch=True):
        actual = eval(source, MODULES | tensors)
    assert vkt.device().stats().bytes_downloaded - before < FLAG_BYTES
    for name, tensor in tensors.items():
        assert np.array_equal(tensor.numpy(), ARRAYS[name]), f"{name} was changed"
    return actual, eval(source, MODULES | ARRAYS)


@pytest.mark.parametrize("source", SCIPY + SCIKIT_LEARN + EINOPS + EXTRA)
def test_results_are_tensors_with_numpys_values(source):
    for actual, expected in zip(*map(leaves, on_both(source)), strict=True):
        assert type(actual) is vkt.vTensor
        assert actual.shape == np.shape(expected)
        np.testing.assert_allclose(actual.numpy(), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("source", ["metrics.accuracy_score(i, j)", "metrics.r2_score(u, v)"])
def test_scores_are_python_floats(source):
    actual, expected = on_both(source)
    assert type(actual) is float
    assert actual == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("fft.dct(u)", vkt.vTensor),
        ("signal.lfilter(u[:2], u[2:3], u)", vkt.vTensor),
        ("ndimage.gaussian_filter(u, 1)", vkt.vTensor),
        ("stats.entropy(u)", vkt.vTensor),
        ("linalg.svd(u.reshape(40, 50))[1]", np.ndarray),
    ],
)
def test_what_the_manual_says_computes_on_the_host(source, kind):
    u = vkt.asarray(ARRAYS["u"])
    before = vkt.device().stats().bytes_downloaded
    actual = eval(source, MODULES | {"u": u})
    assert vkt.device().stats().bytes_downloaded - before >= u.nbytes
    assert type(actual) is kind
    np.testing.assert_allclose(np.asarray(actual), eval(source, MODULES | ARRAYS), 1e-4, 1e-3)
