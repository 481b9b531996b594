"""The public `Picture`. Pillow encodes it."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from ..._dtypes import Array
from ..._results import in_types
from ..files.atomic import write_bytes


@in_types
class Picture:
    """What `vkt.picture` returns. Jupyter displays it, and its `repr` says how to read it.

    Attributes:
        pixels: A NumPy array of uint8 RGBA, of shape (height, width, 4), as displayed and saved.
        vmin: The value that is drawn as black, or as the colour map's first colour.
        vmax: The value that is drawn as white, or as its last.

    Examples:
        >>> vkt.picture(vkt.asarray([[-2, 0], [vkt.nan, 6]]))
        <Picture 512x512 of float32 (2, 2): scaled from -2 to 6; 1 NaN in magenta>
    """

    def __init__(
        self, pixels: Array, vmin: float, vmax: float, subject: str, notes: Sequence[str]
    ) -> None:
        self.pixels, self.vmin, self.vmax = pixels, vmin, vmax
        self._subject, self._notes = subject, "; ".join(notes)

    def __repr__(self) -> str:
        height, width, _ = self.pixels.shape
        notes = self._notes and f": {self._notes}"
        return f"<Picture {width}x{height} of {self._subject}{notes}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an image file. If that fails, a file that was there stays as it was.

        Args:
            path: Its suffix gives the format: `.png`, or any other that Pillow writes.

        Raises:
            ImportError: Pillow is not installed.

        Examples:
            >>> vkt.picture(vkt.eye(8)).save("diagonal.png")
        """
        image, path = _library("PIL.Image"), Path(path)
        format_ = image.registered_extensions().get(path.suffix.lower())
        if format_ not in image.SAVE:
            raise ValueError(
                f"cannot save {str(path)!r}: its suffix must name a format, as .png does"
            )
        try:
            data = self._encoded(format_)
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot save {str(path)!r}: {error}; use .png") from None
        write_bytes(path, data)

    def show(self) -> None:
        """Display it: below the cell in Jupyter, and else in the system's image viewer.

        Raises:
            RuntimeError: There is no viewer.

        Examples:
            >>> diagonal = vkt.picture(vkt.eye(8))
            >>> diagonal.show()  # doctest: +SKIP
        """
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            import_module("IPython.display").display(self)
        elif not _library("PIL.ImageShow").show(self._image(), title=repr(self)):
            raise RuntimeError("Pillow finds no image viewer on this system; use save(path)")

    def _repr_png_(self) -> bytes:
        return self._encoded("PNG")

    def _repr_html_(self) -> str | None:
        """Jupyter prefers this to the bare picture, so it is there only for a caption."""
        if not self._notes:
            return None
        from base64 import b64encode

        image = f'<img src="data:image/png;base64,{b64encode(self._repr_png_()).decode()}">'
        return f"<div>{image}<br><small>{self._subject}: {self._notes}</small></div>"

    def _image(self) -> Any:
        image = _library("PIL.Image").fromarray(self.pixels)
        return image.convert("RGB") if self.pixels[..., 3].min() == 255 else image

    def _encoded(self, format_: str) -> bytes:
        file = io.BytesIO()
        self._image().save(file, format_)
        return file.getvalue()


def _library(module: str) -> Any:
    return needed(module, "showing or saving a picture needs Pillow")


def needed(module: str, why: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f'{why}: pip install "vkt[picture]"', name=error.name) from error
