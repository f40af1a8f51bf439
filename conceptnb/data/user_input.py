"""A user's own images or features, checked and put in the form that ``ConceptData`` holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from conceptnb.data.columns import untensored
from conceptnb.data.downloads.optional import need
from conceptnb.errors import ConceptnbError

__all__ = ["ImageFiles", "as_inputs", "read_images", "read_square"]


class ImageFiles:
    """Stands in for a uint8 array (N, 3, size, size), and reads the files that are indexed."""

    def __init__(self, paths: Iterable[str | Path], size: int) -> None:
        self.paths = np.array(list(paths), dtype=object)
        self.shape = (len(self.paths), 3, size, size)
        if not len(self) or size < 1:
            raise ValueError(
                f"Expected some files and a positive size; got {len(self)} and {size}."
            )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: Any) -> np.ndarray:
        paths = self.paths[rows]
        images = np.empty((len(paths), *self.shape[1:]), dtype=np.uint8)
        for row, path in enumerate(paths):
            images[row] = read_square(path, str(path), self.shape[-1])
        return images


def read_images(paths: Iterable[str | Path], size: int = 64) -> np.ndarray:
    """The central square of each image file, resized: uint8 (N, 3, size, size), in order."""
    if isinstance(paths, str | Path):
        raise ValueError("Expected a list of image files, such as sorted(folder.glob('*.jpg')).")
    return ImageFiles(paths, size)[:]


def read_square(file: str | Path | IO[bytes], name: str, size: int) -> np.ndarray:
    """One image's central square as uint8 (3, size, size), upright and on black."""
    pillow, ops = need("PIL.Image"), need("PIL.ImageOps")
    try:
        with pillow.open(file) as opened:
            image = ops.exif_transpose(opened)
    except (OSError, SyntaxError, ValueError) as error:
        raise ConceptnbError(f"Cannot read the image {name} ({error}). Replace it.") from error
    if image.mode in ("I", "F"):
        raise ConceptnbError(f"{name} has 32-bit pixels of unknown range. Save it with 8 or 16.")
    if image.mode.startswith("I;16"):  # pillow would clip these at 255
        image = pillow.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = pillow.alpha_composite(
            pillow.new("RGBA", image.size, "black"), image.convert("RGBA")
        )
    side = min(image.size)
    left, top = (image.width - side) // 2, (image.height - side) // 2
    square = image.convert("RGB").crop((left, top, left + side, top + side))
    return np.asarray(square.resize((size, size), pillow.Resampling.LANCZOS)).transpose(2, 0, 1)


def as_inputs(x: Any) -> np.ndarray | ImageFiles:
    """Features if ``x`` has two axes, and otherwise images."""
    if isinstance(x, ImageFiles):
        return x
    if isinstance(x, pd.DataFrame):
        return as_features(x)
    try:
        array = np.asarray([*map(untensored, x)] if isinstance(x, list) else untensored(x))
    except ValueError as error:
        raise ValueError("The images differ in size. read_images can resize files.") from error
    return as_features(array) if array.ndim == 2 else as_images(array)


def as_images(pixels: np.ndarray) -> np.ndarray:
    """uint8 (N, C, H, W) from grey or RGB images of 0 to 255, or floats of 0 to 1."""
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"Expected pixels, got {pixels.dtype}. For files, use read_images(paths).")
    shape = pixels.shape
    if pixels.ndim == 3:
        pixels = pixels[:, None]
    elif pixels.ndim == 4 and shape[1] not in (1, 3):
        pixels = np.moveaxis(pixels, 3, 1)
    if pixels.ndim != 4 or pixels.shape[1] not in (1, 3) or pixels.size == 0:
        raise ValueError(
            "Expected images as (N, H, W), (N, C, H, W) or (N, H, W, C) with 1 or 3 channels, "
            f"or features as (N, d); got {shape}."
        )
    low, high, whole = pixels.min(), pixels.max(), pixels.dtype.kind in "ui"
    if not 0 <= low <= high <= (255 if whole else 1):
        raise ValueError(
            "Expected integer pixels from 0 to 255, or floats from 0 to 1; "
            f"got {pixels.dtype} from {low} to {high}."
        )
    if whole and high > 1:
        return pixels.astype(np.uint8, copy=False)
    return np.rint(pixels * np.float32(255)).astype(np.uint8)  # also masks of 0 and 1


def as_features(features: Any) -> np.ndarray:
    """Finite float32 (N, d) from an array or a data frame of numbers."""
    frame = pd.DataFrame(features)
    if frame.empty:
        raise ValueError(f"Expected features of shape (N, d); got {frame.shape}.")
    if text := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "buif"]:
        raise ValueError(
            f"Features must be numbers, but column {text[0]!r} is not. Drop it, or use "
            "pandas.get_dummies. For image files, use read_images(paths)."
        )
    with np.errstate(over="ignore"):
        values = frame.to_numpy(np.float32, na_value=np.nan)
    if not (finite := np.isfinite(values)).all():
        row, column = np.argwhere(~finite)[0]
        raise ValueError(
            f"Features must be finite, but row {row} has {values[row, column]} in column "
            f"{frame.columns[column]}. Drop or fill such rows."
        )
    return np.add(values, np.float32(0), order="C")  # -0.0 becomes 0.0: equal rows, equal bytes
