"""A user's own images and tables, checked and put in the form that ``ConceptData`` holds."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from conceptnb.data.dataset import MISSING
from conceptnb.data.downloads.optional import need
from conceptnb.errors import ConceptnbError

__all__ = ["as_images", "encode_column", "encode_table", "read_images", "read_square"]

MOST_VALUES = 1000  # a larger whole number is a year or an identifier, not a class


def read_images(paths: Iterable[str | Path], size: int = 64) -> np.ndarray:
    """The central square of each image file, resized: uint8 (N, 3, size, size), in order."""
    if isinstance(paths, str | Path):
        raise ValueError("Expected a list of image files, such as sorted(folder.glob('*.jpg')).")
    files = list(paths)
    if not files or size < 1:
        raise ValueError(f"Expected some files and a positive size; got {len(files)} and {size}.")
    images = np.empty((len(files), 3, size, size), dtype=np.uint8)
    for row, path in enumerate(files):
        images[row] = read_square(path, str(path), size)
    return images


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


def as_images(images: ArrayLike) -> np.ndarray:
    """uint8 (N, C, H, W) from grey or RGB images of 0 to 255, or floats of 0 to 1."""
    try:
        pixels = np.asarray(images)
    except ValueError as error:
        raise ValueError("The images differ in size. read_images can resize files.") from error
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"Expected pixels, got {pixels.dtype}. For files, use read_images(paths).")
    shape = pixels.shape
    if pixels.ndim == 3:
        pixels = pixels[:, None]
    elif pixels.ndim == 4 and shape[1] not in (1, 3):
        pixels = np.moveaxis(pixels, 3, 1)
    if pixels.ndim != 4 or pixels.shape[1] not in (1, 3) or pixels.size == 0:
        raise ValueError(
            "Expected images as (N, H, W), (N, C, H, W) or (N, H, W, C) with 1 or 3 channels; "
            f"got {shape}."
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


def encode_table(table: Any, rows: int) -> tuple[tuple[str, ...], tuple[int, ...], np.ndarray]:
    """The names, sizes and (rows, concepts) codes of a data frame, dict of columns or array."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if isinstance(table, Mapping | pd.DataFrame):
        columns = [(str(name), values) for name, values in table.items()]
    else:
        frame = pd.DataFrame(table)
        columns = [(f"concept_{i}", values) for i, (_, values) in enumerate(frame.items())]
    names = tuple(name for name, _ in columns)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"Expected one or more concepts with distinct names; got {names}.")
    encoded = [_codes(values, name, rows) for name, values in columns]
    return names, tuple(len(v) for _, v in encoded), np.stack([c for c, _ in encoded], axis=1)


def encode_column(values: Any, name: str, rows: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """The codes and value names of a column in which nothing may be missing."""
    codes, names = _codes(values, name, rows)
    if (missing := codes == MISSING).any():
        raise ValueError(
            f"{name!r} has no value in row {missing.argmax()}. Drop or fill such rows."
        )
    return codes, names


def _codes(values: Any, name: str, rows: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Whole numbers are their own codes, text is numbered in sorted order, a gap is MISSING."""
    if np.shape(values) != (rows,):
        raise ValueError(
            f"{name!r} needs one value for each of {rows} images; got {np.shape(values)}."
        )
    column = pd.Series(values)
    if column.isna().all():
        raise ValueError(f"{name!r} has no values at all. Drop that column.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(np.int64), tuple(map(str, column.cat.categories))
    kind = pd.api.types.infer_dtype(column.dropna())
    if kind == "string":
        text = column.astype("string").str.strip().replace("", pd.NA)
        return _codes(text.astype("category"), name, rows)
    if kind not in ("boolean", "integer", "floating", "mixed-integer-float"):
        raise ValueError(f"{name!r} must be all text or all numbers; got {kind} values.")
    numbers = column.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    if set(np.unique(numbers[~np.isnan(numbers)])) == {-1, 1}:
        raise ValueError(f"{name!r} holds -1 and 1, but -1 means 'not annotated'. Pass column > 0.")
    numbers = np.where(np.isnan(numbers), MISSING, numbers)
    if (bad := ~np.isin(numbers, np.arange(MISSING, MOST_VALUES))).any():
        raise ValueError(
            f"{name!r} must hold classes 0, 1, 2, ...; row {bad.argmax()} has {numbers[bad][0]:g}. "
            "Bin measurements with pandas.qcut, or number other values with pandas.Categorical."
        )
    size = max(int(numbers.max()) + 1, 2)
    names = ("False", "True") if kind == "boolean" else tuple(map(str, range(size)))
    return numbers.astype(np.int64), names
