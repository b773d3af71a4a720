"""Lists of (row, column, value), counted from 1: Matrix Market, and Octave's text files.

SciPy's reader is not used: a damaged file can crash the interpreter there.
"""

import re
from collections.abc import Iterator

import numpy as np

from pybp.ldpc._formats.contents import Contents
from pybp.ldpc._formats.text import Lines, render_notes, render_rows
from pybp.ldpc._matrix import Matrix, canonical, check_size, from_entries, owners
from pybp.ldpc.code import Code

_BANNER = re.compile(r"%%matrixmarket(.*)", re.IGNORECASE)
# A banner or header stands within this many characters of the start.
_HEAD = 4096


def recognises(source: str) -> bool:
    return bool(_BANNER.search(source, 0, _HEAD))


def parse(source: str, lines: Lines) -> Contents:
    banner = " ".join(re.findall("[a-z-]+", _BANNER.findall(source, 0, _HEAD)[0].lower()))
    kinds = re.match(
        "matrix (coordinate|array) (pattern|integer|unsigned-integer|real) (general|symmetric)",
        banner,
    )
    if not kinds or (kinds[1], kinds[3]) == ("array", "symmetric"):
        raise ValueError(
            "line 1: expected a Matrix Market matrix of pattern, integer or real entries that is"
            f" general, or symmetric with coordinates; got {banner[:80]!r}"
        )
    layout, entry, symmetry = kinds.groups()
    rows, columns, *count = lines.table(0, 1, 3 if layout == "coordinate" else 2)[0].tolist()
    try:
        check_size(rows, columns, *count)
    except ValueError as error:
        lines.fail(0, str(error))
    if layout == "array":
        values = lines.table(1, rows * columns, 1)
        lines.check_end(1 + rows * columns)
        return Contents(values.reshape(columns, rows).T)
    if count[0] < 0 or (symmetry == "symmetric" and rows != columns):
        lines.fail(0, f"a {symmetry} matrix cannot be {rows} × {columns} with {count[0]} entries")
    H = _entries(lines, 1, (rows, columns), count[0], 2 if entry == "pattern" else 3)
    return Contents(canonical(H.maximum(H.T)) if symmetry == "symmetric" else H)


def recognises_octave(source: str) -> bool:
    return bool(re.search(r"# name: .*\n# type: ", source[:_HEAD]))


def parse_octave(source: str, lines: Lines) -> Contents:
    if (variables := source.count("# name: ")) > 1:
        raise ValueError(f"this Octave text file has {variables} variables; save the matrix alone")
    sizes = {
        name: int(size)
        for name, size in re.findall(r"# (nnz|rows|columns): ([0-9]{1,18})", source[:_HEAD])
    }
    if not {"rows", "columns"} <= sizes.keys():
        raise ValueError("this Octave text file does not state the rows and columns of a matrix")
    rows, columns = sizes["rows"], sizes["columns"]
    check_size(rows, columns, sizes.get("nnz", 0))
    if "nnz" in sizes:
        return Contents(_entries(lines, 0, (rows, columns), sizes["nnz"], 3))
    table = lines.table(0, rows, columns)
    lines.check_end(rows)
    return Contents(table)


def _entries(lines: Lines, first: int, shape: tuple[int, int], count: int, width: int) -> Matrix:
    """The matrix from the rest of the file: ``count`` lines of row, column and perhaps value."""
    table = lines.table(first, count, width)
    lines.check_end(first + count)
    fields = np.ascontiguousarray(table.T)
    for field, name, low, high in zip(
        fields, ("row", "column", "value"), (1, 1, 0), (*shape, 1), strict=False
    ):
        if count and not low <= int(field.min()) <= int(field.max()) <= high:
            at = ((field < low) | (field > high)).argmax()
            lines.fail(first + at, f"expected a {name} from {low} to {high}; got {field[at]}")
    is_one = fields[2] == 1 if width == 3 else np.ones(count, bool)
    H = from_entries(shape, fields[0] - 1, fields[1] - 1, is_one)
    if H.nnz < count:
        keys = fields[0].astype(np.int64) * shape[1] + fields[1]
        order = np.argsort(keys, kind="stable")
        if (repeats := order[1:][np.diff(keys[order]) == 0]).size:
            lines.fail(first + repeats.min(), "this entry is listed twice")
    return H


def render(code: Code) -> Iterator[bytes]:
    H = code.H
    yield b"%%MatrixMarket matrix coordinate integer general\n"
    yield from render_notes(code, "%")
    yield from render_rows(np.array([[*H.shape, H.nnz]]))
    yield from render_rows(np.column_stack([owners(H.indptr) + 1, H.indices + 1, H.data]))
