"""NumPy's .npy and .npz, and sparse matrices as ``scipy.sparse.save_npz`` stores them.

``numpy.load`` allocates what a header asks for, so arrays are read here from the bytes present.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import IO, Any

import numpy as np

from pybp.ldpc._formats.contents import (
    MAX_BYTES,
    Contents,
    choose_variable,
    settings_of,
    stored_settings,
)
from pybp.ldpc._matrix import Array, Matrix, from_entries, from_lists
from pybp.ldpc.code import Code


def recognises(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"\x93NUMPY"))


def parse(data: bytes, variable: str | None) -> Contents:
    import zipfile

    if not data.startswith(b"PK"):
        return Contents(_load(lambda: io.BytesIO(data)))
    with _blaming_the_file():
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = {
        member.filename.removesuffix(".npy"): partial(archive.open, member)
        for member in archive.infolist()
        # NumPy uses no other method, and the others unpack without a bound.
        if member.filename.endswith(".npy")
        and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    }
    if not members or len(members) < len(archive.infolist()):
        raise ValueError("this zip file is not a NumPy .npz; unpack it, or save a sheet as CSV")
    loaders = {name: partial(_load, opener) for name, opener in members.items()}
    if variable is None and {"format", "shape", "data"} <= members.keys():
        return Contents(_sparse(loaders), stored_settings(loaders))
    with _blaming_the_file():
        shapes = {name: _header(opener())[0] for name, opener in members.items()}
    return Contents(loaders[choose_variable(shapes, variable)]())


@contextlib.contextmanager
def _blaming_the_file() -> Iterator[None]:
    """zipfile and NumPy's header parser raise a dozen kinds of exception on damaged input."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"cannot read this NumPy file: {str(error)[:200]}") from None


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if (version := np.lib.format.read_magic(stream)) != (1, 0):
        raise ValueError(f"expected a plain array, of .npy version (1, 0); got {version}")
    return np.lib.format.read_array_header_1_0(stream)


def _load(opener: Callable[[], IO[bytes]]) -> Array:
    with _blaming_the_file(), opener() as stream:
        shape, is_fortran, dtype = _header(stream)
        if dtype.kind not in "biufSU":
            raise ValueError(f"expected an array of numbers; got {dtype}")
        if not 0 <= (size := math.prod(shape) * dtype.itemsize) <= MAX_BYTES:
            raise ValueError(f"an array has {size:,} bytes; the limit is {MAX_BYTES:,}")
        # Reading to the end makes zipfile verify the checksum.
        if len(data := stream.read(size + 1)) != size:
            raise ValueError(f"an array of shape {shape} does not have {size} bytes")
        return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C")


def _sparse(loaders: Mapping[str, Callable[[], Array]]) -> Matrix:
    def integers(name: str) -> Array:
        array = loaders[name]() if name in loaders else np.zeros(0)
        if array.dtype.kind not in "iu" or array.ndim != 1:
            raise ValueError(f"the sparse matrix lacks a list of integers named {name!r}")
        return array

    layout = loaders["format"]().tobytes()[:16].replace(b"\0", b"")
    if len(shape := integers("shape")) != 2:
        raise ValueError(f"H must be a matrix; got {len(shape)} axes")
    size, values = (int(shape[0]), int(shape[1])), loaders["data"]().ravel()
    if layout in (b"csr", b"csc"):
        return from_lists(size, layout.decode(), integers("indptr"), integers("indices"), values)
    if layout != b"coo":
        raise ValueError(f"expected a csr, csc or coo matrix; got {layout!r}: save H.tocsr()")
    return from_entries(size, integers("row"), integers("col"), values)


def render(code: Code) -> Iterator[bytes]:
    H, buffer = code.H, io.BytesIO()
    arrays: dict[str, Any] = {"data": H.data, "indices": H.indices, "indptr": H.indptr}
    arrays |= settings_of(code)
    np.savez_compressed(buffer, format=b"csr", shape=H.shape, **arrays)
    yield buffer.getvalue()
