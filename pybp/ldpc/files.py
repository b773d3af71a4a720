"""Reading and writing codes: picks the format, and makes a Code of what a file holds."""

import contextlib
import os
from pathlib import Path

import numpy as np

from pybp import _checks
from pybp._files import PathLike, replace_atomically
from pybp.ldpc import _elimination, _matrix
from pybp.ldpc._formats import alist, grid, market, matlab, npz, text
from pybp.ldpc._formats.contents import MAX_BYTES, Contents
from pybp.ldpc._matrix import Array, Matrix
from pybp.ldpc.code import Code
from pybp.ldpc.codes import quasi_cyclic

_SUFFIXES = {
    ".alist": "alist",
    ".qc": "qc",
    ".txt": "dense",
    ".csv": "dense",
    ".mtx": "mtx",
    ".mat": "mat",
    ".npz": "npz",
}


def read(
    path: PathLike,
    *,
    lifting: int | None = None,
    transpose: bool | None = None,
    variable: str | None = None,
) -> Code:
    """Read a code from a file, whose contents decide the format, whatever its name.

    The formats are alist, .qc, a dense or base matrix as text or CSV, Matrix Market, MATLAB .mat,
    and .npz or .npy. ``lifting`` expands a base matrix that has no header; for an H that is made of
    circulants it states their size. ``transpose`` says whether the file has the checks as columns.
    ``variable`` chooses among the arrays of a .mat or .npz file; the default is H, or the only
    matrix. A damaged file raises ValueError, with the line if it is text.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "base.txt")
    ...     _ = path.write_text("0 2 -1 0\\n1 0 3 0")
    ...     read(path, lifting=5).H.shape
    (10, 20)
    """
    if lifting is not None:
        lifting = _checks.integer("lifting", lifting, 1, _matrix.MAX_SIDE)
    if transpose not in (None, True, False):
        raise TypeError(f"transpose must be True, False or None; got {transpose!r}")
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe reports no size.
        data = file.read(size or MAX_BYTES + 1) if size <= MAX_BYTES else b""
    try:
        if max(size, len(data)) > MAX_BYTES:
            raise ValueError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        return _code(_parse(data, lifting, variable), lifting, transpose, Path(path).stem)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _parse(data: bytes, lifting: int | None, variable: str | None) -> Contents:
    if matlab.recognises(data):
        return matlab.parse(data, variable)
    if npz.recognises(data):
        return npz.parse(data, variable)
    if variable is not None:
        raise ValueError("variable= applies only to binary .mat and .npz files")
    source = text.decode(data)
    lines = text.Lines(source)
    if market.recognises(source):
        contents = market.parse(source, lines)
    elif market.recognises_octave(source):
        contents = market.parse_octave(source, lines)
    elif alist.recognises(lines, lifting):
        contents = alist.parse(lines)
    elif grid.has_header(lines, lifting):
        contents = grid.parse_qc(lines)
    else:
        contents = grid.parse(lines, lifting)
    contents.settings.update(text.read_notes(source))
    return contents


def _code(contents: Contents, lifting: int | None, transpose: bool | None, name: str) -> Code:
    settings = contents.settings
    stated = settings.pop("lifting", None)
    if stated is not None and (
        np.size(stated) != 1 or lifting not in (None, stated := int(np.ravel(stated)[0]))
    ):
        raise ValueError(f"the file states a lifting of {stated}; got lifting={lifting}")
    H = contents.matrix
    if stated is None and lifting is not None:
        H = _lifted(H, lifting)
    elif isinstance(H, np.ndarray):
        H = _matrix.canonical(H)
    if transpose is None and contents.may_be_transposed and not settings:
        transpose = _is_transposed(H)
    if transpose and settings:
        raise ValueError("the file says which columns are sent, so it cannot be transposed")
    size = (lifting or 1) if stated is None else stated
    return Code(H.T if transpose else _matrix.Checked(H), lifting=size, name=name, **settings)


def _lifted(matrix: "Array | Matrix", lifting: int) -> Matrix:
    """H from a base matrix, or from a matrix that is made of circulants already."""
    if not isinstance(matrix, np.ndarray):
        _matrix.circulants_of(matrix, lifting)
        return matrix
    if matrix.ndim == 2 and not (len(matrix) % lifting or matrix.shape[1] % lifting):
        with contextlib.suppress(ValueError):
            if len(_matrix.circulants_of(H := _matrix.canonical(matrix), lifting)):
                return H
    return quasi_cyclic(matrix, lifting).H


def _is_transposed(H: Matrix) -> bool:
    checks, bits = H.shape
    if checks <= bits:
        return False
    if len(_elimination.parity_columns(H.T.tocsr())) == bits:
        return True
    raise ValueError(
        f"the file has {checks} checks on {bits} bits, or is stored transposed;"
        " say which with transpose=False or transpose=True"
    )


def write(code: Code, path: PathLike, format: str | None = None) -> None:
    """Save a code; see ``Code.write``."""
    suffix = Path(path).suffix.lower()
    if format is None and suffix not in _SUFFIXES:
        raise ValueError(
            f"give format=, or a name that ends in one of {', '.join(_SUFFIXES)};"
            f" got {os.fspath(path)!r}"
        )
    separator = "," if suffix == ".csv" else " "
    writers = {
        "alist": lambda: alist.render(code),
        "qc": lambda: grid.render_qc(code),
        "dense": lambda: grid.render_dense(code, separator),
        "base": lambda: grid.render_base(code, separator),
        "mtx": lambda: market.render(code),
        "mat": lambda: matlab.render(code),
        "npz": lambda: npz.render(code),
    }
    pieces = writers[_checks.choice("format", format or _SUFFIXES[suffix], writers)]()
    with replace_atomically(path) as file:
        written = 0
        for piece in pieces:
            if (written := written + file.write(piece)) > MAX_BYTES:
                raise ValueError(f"the file would pass the limit of {MAX_BYTES:,} bytes; use .npz")
