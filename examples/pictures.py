"""Reading photographs and writing pictures, for the examples."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError


def sample_photo() -> Path:
    import matplotlib  # slow to import, and needed for nothing else

    return Path(matplotlib.get_data_path()) / "sample_data" / "grace_hopper.jpg"


def pixels_of(image: Image.Image) -> np.ndarray:
    """Grey or RGB values, with alpha where the image has it, in a type that a PNG can hold."""
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("I", "F"):
        # These have no fixed range, and Pillow's conversion would clip them.
        values = np.nan_to_num(np.asarray(image, np.float64), posinf=0, neginf=0)
        return ((values - values.min()) * (65535 / (np.ptp(values) or 1))).astype(np.uint16)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return np.asarray(image.convert(mode + "A" if image.has_transparency_data else mode))


def read_photo(path: Path) -> np.ndarray:
    """The file as an upright (height, width, channels) array."""
    try:
        with Image.open(path) as image:
            return np.atleast_3d(pixels_of(ImageOps.exif_transpose(image)))
    except UnidentifiedImageError:
        sys.exit(f"error: {path} is not an image in a format that Pillow reads")
    except OSError as error:
        sys.exit(f"error: cannot read {path}: {error.strerror or error}")
    except (ValueError, SyntaxError, Image.DecompressionBombError) as error:
        sys.exit(f"error: cannot read {path}: {error}")


def as_rgb(photo: np.ndarray) -> np.ndarray:
    """Three channels of 8 bits, without alpha."""
    colour = photo[:, :, :3] if photo.shape[2] >= 3 else np.repeat(photo[:, :, :1], 3, axis=2)
    return (colour >> 8 * (photo.itemsize - 1)).astype(np.uint8)


def write_png(pixels: np.ndarray, path: Path) -> None:
    image = Image.fromarray(pixels[:, :, 0] if pixels.shape[2] == 1 else pixels)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, "PNG", compress_level=1)
    except OSError as error:
        sys.exit(f"error: cannot write {path}: {error.strerror or error}")
