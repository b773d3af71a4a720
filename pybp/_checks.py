"""Checks of single arguments, with messages that name the argument and its valid values."""

import copy
import math
import numbers
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def suffix(path: str | os.PathLike[str], choices: Collection[str]) -> str:
    """Return a file name's suffix, in lower case, if it is one of ``choices``."""
    return choice(f"the suffix of {os.fspath(path)}", Path(path).suffix.lower(), choices)


def integer(name: str, value: object, low: int = 0, high: int = 2**63 - 1) -> int:
    """Return ``value`` as an int in [low, high]. A float such as 1e6 counts if it is whole."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value % 1 != 0:
        raise TypeError(f"{name} must be a whole number; got {value!r}")
    whole = int(cast(float, value))
    if not low <= whole <= high:
        bound = f"at least {low:,}" if whole < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {bound}; got {value}")
    return whole


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return ``value`` as a finite float in [low, high]."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    number = float(value)
    if not (math.isfinite(number) and low <= number <= high):
        raise ValueError(f"{name} must be finite and between {low:g} and {high:g}; got {value}")
    return number


def sound_if_sparse(name: str, matrix: Any) -> Any:
    """Return ``matrix``. SciPy converts without a look at the indices, and wrong ones crash it."""
    if not hasattr(matrix, "tocsr"):
        return matrix
    try:
        if hasattr(matrix, "check_format"):
            copy.copy(matrix).check_format(full_check=True)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its index pointers must not fall")
        elif hasattr(matrix, "row"):
            type(matrix)(matrix)
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    return matrix


def nan_error(name: str, array: NDArray[Any]) -> ValueError:
    """The error for an array in which a kernel has met a NaN."""
    position = np.unravel_index(np.argmax(np.isnan(array)), array.shape)
    return ValueError(f"{name}{[int(i) for i in position]} is NaN")
