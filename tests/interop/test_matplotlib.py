"""matplotlib draws the same picture from tensors as from NumPy's arrays."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import vkt

_rng = np.random.default_rng(0)
ARRAYS = {
    "x": np.arange(12, dtype="f4"),
    "y": _rng.random(12, "f4"),
    "m": _rng.random((12, 12), "f4"),
}


def drawn(source, arrays):
    canvas = FigureCanvasAgg(Figure((1.5, 1.5), 50))
    axes = canvas.figure.add_subplot(projection="3d" if "surface" in source else None)
    exec(source, {"ax": axes, **arrays})
    axes.set_axis_off()
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


@pytest.mark.parametrize(
    "source",
    [
        "ax.plot(x, m); ax.set_xlim(x[1], x.max()); ax.axhline(y.mean())",
        "ax.plot(list(x), list(y)); ax.text(x[2], y[2], 'a')",
        "ax.scatter(x, y, s=50 * y, c=y)",
        "ax.bar(x, y)",
        "ax.errorbar(x, y, yerr=y / 4)",
        "ax.fill_between(x, y, y / 2, where=y > 0.3)",
        "ax.hist(y, bins=x / 11)",
        "ax.hist2d(x, y)",
        "ax.boxplot(m)",
        "ax.boxplot([x, y])",
        "ax.violinplot(m[:, :3])",
        "ax.imshow(m, vmin=m.min(), extent=[x[0], x[-1], 0, 1])",
        "ax.pcolormesh(x, x, m)",
        "ax.contourf(x, x, m)",
        "ax.quiver(x, x, m, m.T)",
        "ax.streamplot(x, x, m, m.T, density=0.3)",
        "ax.plot_surface(x[:, None] + 0 * m, x + 0 * m, m)",
    ],
)
def test_the_picture_is_the_same(source):
    tensors = {name: vkt.asarray(array) for name, array in ARRAYS.items()}
    assert np.array_equal(drawn(source, tensors), drawn(source, ARRAYS))
