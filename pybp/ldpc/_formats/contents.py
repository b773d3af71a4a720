"""What a file holds: a matrix, and the settings of a Code that the matrix does not show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybp.ldpc._matrix import MAX_SIDE, Array
from pybp.ldpc.code import Code

# For a file, and for all that is unpacked from it.
MAX_BYTES = 2**28

SETTINGS = ("lifting", "sent", "shortened", "circulant_order")
VERSION = 1
VERSION_NAME = "pybp_version"


@dataclass
class Contents:
    """``matrix`` is a canonical H, or a dense table that may be a base matrix."""

    matrix: Any
    settings: dict[str, Any] = field(default_factory=dict)
    may_be_transposed: bool = False


def settings_of(code: Code) -> dict[str, Array]:
    """The code's settings that differ from the defaults, and the version of their format."""
    settings = {VERSION_NAME: np.array([VERSION])}
    if code.lifting > 1:
        settings["lifting"] = np.array([code.lifting])
    if not np.array_equal(code.sent, np.arange(code.H.shape[1])):
        settings["sent"] = code.sent
    if len(code.shortened):
        settings["shortened"] = code.shortened
    if code.circulant_order is not None:
        settings["circulant_order"] = code.circulant_order
    return settings


def stored_settings(arrays: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """Load the settings from among a file's arrays, if pybp wrote them."""
    if VERSION_NAME not in arrays:
        return {}

    def numbers(name: str) -> Array:
        array = np.ravel(arrays[name]())
        if array.dtype.kind not in "iu" or not 0 < len(array) <= MAX_SIDE:
            raise ValueError(f"{name} must hold from 1 to {MAX_SIDE:,} integers")
        return array

    if (version := numbers(VERSION_NAME)[0]) != VERSION:
        raise ValueError(f"the file has format version {version}; this release reads {VERSION}")
    return {name: numbers(name) for name in SETTINGS if name in arrays}


def choose_variable(shapes: Mapping[str, tuple[int, ...]], wanted: str | None) -> str:
    """The name of the array to read: the one asked for, else H, else the only matrix."""
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    if wanted is None:
        wanted = "H" if "H" in shapes else matrices[0] if len(matrices) == 1 else None
    if wanted is None or wanted not in shapes:
        found = ", ".join(f"{name[:64]!r} {shape[:4]}" for name, shape in list(shapes.items())[:20])
        raise ValueError(f"choose a numeric matrix with variable=; the file has {found or 'none'}")
    return wanted
