"""MATLAB's level 5 MAT-files (versions 5 to 7), as MathWorks' "MAT-File Format" describes them.

SciPy writes them. Its reader is not used, because one wrong byte can crash the interpreter there.
"""

import io
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from pybp.ldpc._formats.contents import (
    MAX_BYTES,
    Contents,
    choose_variable,
    settings_of,
    stored_settings,
)
from pybp.ldpc._matrix import Array, check_size, from_lists
from pybp.ldpc.code import Code

_HEADER = 128
_NUMBER_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_MATRIX, _COMPRESSED = 14, 15
_SPARSE_CLASS, _NUMERIC_CLASSES = 5, range(5, 16)
_LOGICAL_FLAG, _COMPLEX_FLAG = 0x200, 0x800
# Enough of a variable to hold its flags, shape and name.
_VARIABLE_HEAD = 512
_PIECE = 2**14
# Deflate needs at least two bits for 258 bytes.
_BEST_COMPRESSION = 1032


class _Elements:
    """Reads tagged elements one after another."""

    def __init__(self, data: bytes | memoryview, order: str) -> None:
        self.rest, self._order = memoryview(data), order

    def next(self, whole: bool = True) -> tuple[int, memoryview]:
        """The next element's type and bytes."""
        if len(self.rest) < 8:
            raise ValueError("the .mat file is cut short or damaged: an element is missing")
        kind, size = struct.unpack_from(self._order + "II", self.rest)
        if kind >> 16:  # A small element shares 8 bytes with its tag.
            kind, size, begin, end = kind & 0xFFFF, kind >> 16, 4, 8
        else:
            begin, end = 8, 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        body, self.rest = self.rest[begin:end][:size], self.rest[end:]
        if whole and len(body) < size:
            raise ValueError(
                f"the .mat file is cut short: {len(body)} of an element's {size} bytes"
            )
        return kind, body

    def numbers(self, integers: bool = False) -> Array:
        kind, body = self.next()
        if kind not in _NUMBER_TYPES or (integers and _NUMBER_TYPES[kind][0] == "f"):
            raise ValueError(f"the .mat file is damaged: an array has the element type {kind}")
        dtype = np.dtype(self._order + _NUMBER_TYPES[kind])
        return np.frombuffer(body, dtype, len(body) // dtype.itemsize)


def recognises(data: bytes) -> bool:
    return data[124:_HEADER] in (b"\0\1IM", b"\1\0MI", b"\0\2IM", b"\2\0MI")


def parse(data: bytes, variable: str | None) -> Contents:
    if 2 in data[124:126]:
        raise ValueError("a version 7.3 .mat file is HDF5, which cannot be read; save it with -v7")
    order = "<" if data[126:_HEADER] == b"IM" else ">"
    file = _Elements(memoryview(data)[_HEADER:], order)
    shapes: dict[str, tuple[int, ...]] = {}
    loaders: dict[str, Callable[[], Any]] = {}
    while file.rest:
        element = file.next()
        head = _open(*element, order, whole=False)
        flags = head.numbers(integers=True)
        if len(flags) and int(flags[0]) & 0xFF in _NUMERIC_CLASSES:
            shape = tuple(head.numbers(integers=True).tolist())
            name = bytes(head.next()[1]).decode("latin-1")
            shapes[name], loaders[name] = (
                shape,
                partial(_load, element, order, int(flags[0]), shape),
            )
    settings = stored_settings(loaders)
    for name in settings.keys() - {"lifting"}:
        settings[name] = settings[name].astype(np.int64) - 1
    name = choose_variable(shapes, variable)
    return Contents(loaders[name](), settings if name == "H" else {})


def _open(kind: int, body: memoryview, order: str, whole: bool) -> _Elements:
    """The elements inside a variable, or only its first few."""
    if kind == _COMPRESSED:
        unpacked = _unpack(body, _VARIABLE_HEAD, whole=False)
        if whole:
            size = struct.unpack_from(order + "I", unpacked, 4)[0]
            if size > MAX_BYTES:
                raise ValueError(f"a variable has {size:,} bytes; the limit is {MAX_BYTES:,}")
            unpacked = _unpack(body, size + _VARIABLE_HEAD, whole=True)
        kind, body = _Elements(unpacked, order).next(whole)
    if kind != _MATRIX:
        raise ValueError(f"the .mat file is damaged: a variable has the element type {kind}")
    return _Elements(body, order)


def _unpack(body: memoryview, limit: int, whole: bool) -> memoryview:
    """At most ``limit`` bytes of a zlib stream, in pieces that stay in the cache."""
    stream, filled = zlib.decompressobj(), 0
    unpacked = np.empty(min(limit, _BEST_COMPRESSION * len(body)), np.uint8).data
    try:
        for begin in range(0, len(body), _PIECE):
            if filled == len(unpacked) or stream.eof:
                break
            piece = stream.decompress(body[begin : begin + _PIECE], len(unpacked) - filled)
            unpacked[filled : filled + len(piece)] = piece
            filled += len(piece)
    except zlib.error as error:
        raise ValueError(f"the .mat file is damaged: {error}") from None
    if whole and not stream.eof:
        raise ValueError("the .mat file is damaged: a compressed variable does not end")
    return unpacked[:filled]


def _load(element: tuple[int, memoryview], order: str, flags: int, shape: tuple[int, ...]) -> Any:
    if len(shape) != 2 or flags & _COMPLEX_FLAG:
        raise ValueError(f"expected a real matrix; got a complex one or the shape {shape[:4]}")
    check_size(*shape)
    parts = _open(*element, order, whole=True)
    for _ in ("flags", "shape", "name"):
        parts.next()
    if flags & 0xFF != _SPARSE_CLASS:
        values = parts.numbers()
        if len(values) != math.prod(shape):
            raise ValueError(f"the .mat file is damaged: {len(values)} values for shape {shape}")
        return values.reshape(shape, order="F")
    rows, starts = parts.numbers(integers=True), parts.numbers(integers=True)
    if flags & _LOGICAL_FLAG and len(parts.rest) < 8 + 8 * int(starts.max(initial=0)):
        # MATLAB stores a byte for each logical entry, but may label them as doubles.
        values = np.frombuffer(parts.next()[1], np.uint8)
    else:
        values = parts.numbers()
    return from_lists((shape[0], shape[1]), "csc", starts, rows, values)


def render(code: Code) -> Iterator[bytes]:
    import scipy.io

    variables: dict[str, Any] = {"H": code.H.astype(np.float64), **settings_of(code)}
    # MATLAB counts columns from 1.
    for name in variables.keys() & {"sent", "shortened", "circulant_order"}:
        variables[name] = variables[name] + 1
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables, do_compression=True)  # type: ignore[arg-type]
    yield buffer.getvalue()
