"""Turns whatever the caller passes into an array of numbers, without a copy where possible."""

import reprlib
from contextlib import suppress
from typing import Any

import numpy as np

from pybp._network_records import Array

# The kernels convert these types as they read each batch.
_READ_IN_PLACE = frozenset(map(np.dtype, ["f4", "f8", "?", "u1", "i1", "u2", "i2", "i4", "i8"]))


def numeric(name: str, data: Any, dtype: Any, for_text: str = "") -> Array:
    """`for_text` is advice to add if the data holds text."""
    if hasattr(data, "filled") and isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(dtype), np.nan)
    try:
        array = np.asarray(data)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {str(error).rstrip('.')}") from None
    if array.dtype in _READ_IN_PLACE:
        return array
    if array.dtype.kind in "fiuO" and data is not None:
        with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
            return array.astype(dtype)
    actual = "None" if data is None else f"the type {array.dtype}"
    advice = for_text if array.dtype.kind in "SUT" else ""
    if array.dtype.kind in "OSUT" and array.ndim:
        for index, value in enumerate(array.flat):
            if not _is_number(value):
                place = np.unravel_index(index, array.shape)
                column = f", column {place[-1]}" if len(place) > 1 else ""
                shown = reprlib.repr(str(value) if isinstance(value, str) else value)
                actual = f"{shown} in row {place[0]}{column}"
                advice = for_text if isinstance(value, str | bytes) else ""
                break
    raise ValueError(f"{name} must be an array of real numbers; got {actual}{advice}")


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def with_contiguous_rows(array: Array, original: object, dtype: np.dtype[Any]) -> Array:
    """Shuffled rows of a column-major array would miss the cache at every element."""
    if array.shape[1] == 1 or abs(array.strides[1]) < 64 or isinstance(original, np.memmap):
        return array
    narrow = array.dtype if array.itemsize <= dtype.itemsize else dtype
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, narrow)
