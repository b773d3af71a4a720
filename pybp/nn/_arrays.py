"""Turns whatever the caller passes into an array of numbers, without a copy where possible."""

from typing import Any

import numpy as np

from pybp._network_records import Array

# The kernels convert these types as they read each batch.
_READ_IN_PLACE = frozenset(map(np.dtype, ["f4", "f8", "?", "u1", "i1", "u2", "i2", "i4", "i8"]))


def numeric(name: str, data: Any, dtype: Any) -> Array:
    if hasattr(data, "filled") and isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(dtype), np.nan)
    try:
        array = np.asarray(data)
        if array.dtype in _READ_IN_PLACE:
            return array
        if array.dtype.kind in "fiuO" and data is not None:
            with np.errstate(over="ignore"):
                return array.astype(dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    actual = "None" if data is None else f"the type {array.dtype}"
    raise ValueError(f"{name} must be an array of real numbers; got {actual}")
