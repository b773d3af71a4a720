"""Tables with a line for each row: H itself, a base matrix, or a .qc file.

A .qc file, as AFF3CT defines it, has the line "columns rows lifting", the base matrix, and perhaps
a line with 1 for each block column that is sent and 0 for each that is punctured.
"""

import re
from collections.abc import Iterator

import numpy as np

from pybp.ldpc._formats.contents import MAX_BYTES, Contents
from pybp.ldpc._formats.text import Lines, plain_text, render_notes, render_rows
from pybp.ldpc._matrix import BASE_MATRIX_HINT, MAX_SIDE, Array, check_size, circulants_of, expand
from pybp.ldpc.code import Code


def has_header(lines: Lines, lifting: int | None) -> bool:
    """Whether the text starts with three sizes, and is not just a matrix of three columns."""
    if lines.counts[0] != 3 or min(lines[0]) < 1:
        return False
    columns, rows, size = lines[0]
    if (lines.counts != 3).any():
        return columns > 1 or (lines.counts[1:] == 1).all().item()
    if lifting is None:
        return columns > 1
    return (columns, size) == (3, lifting) and len(lines) - rows in (1, 2)


def parse_qc(lines: Lines) -> Contents:
    columns, rows, lifting = lines[0]
    if len(lines) > 3 and lines.counts[1:4].tolist() == [2, columns, rows] != [2, 2, 2]:
        lines.fail(0, f"this alist is of a code over GF({lifting}); only binary codes can be read")
    try:
        check_size(rows * lifting, columns * lifting)
    except ValueError as error:
        lines.fail(0, str(error))
    if len(lines) > 1 and lines.counts[1] != columns:
        lines.fail(
            1,
            f"expected {columns} shifts, as the header reads 'columns rows lifting';"
            f" got {lines.counts[1]}",
        )
    base = lines.table(1, rows, columns)
    _check_shifts(lines, 1, base, lifting)
    contents = Contents(expand(base, lifting), {"lifting": lifting})
    if len(lines) > rows + 1:
        pattern = lines.table(rows + 1, 1, columns)
        message = f"after {rows} rows only a puncturing pattern of 0 and 1 may follow; got {{}}"
        lines.check_range(rows + 1, pattern, 0, 1, message)
        lines.check_end(rows + 2)
        contents.settings["sent"] = np.flatnonzero(pattern.repeat(lifting))
    return contents


def parse(lines: Lines, lifting: int | None) -> Contents:
    width = int(lines.counts[0])
    check_size(min(len(lines), MAX_SIDE), width)
    # pandas numbers the columns, and by default the rows too.
    has_index = len(lines) > 1 and lines.counts[1] == width + 1
    numbered = (has_index or (lifting is None and width > 2)) and lines[0] == list(range(width))
    first = int(numbered and len(lines) > 1)
    if (wrong := lines.counts[first:] != lines.counts[first]).any():
        at, expected = first + wrong.argmax(), lines.counts[first]
        lines.fail(
            at,
            f"expected {expected} numbers; got {lines.counts[at]}."
            f" Each row must be as long as line {lines.numbers[first]}",
        )
    table = lines.table(first, len(lines) - first, int(lines.counts[first]))
    _check_empty_cells(lines, first)
    if first and has_index:
        if (wrong := table[:, 0] != np.arange(len(table))).any():
            lines.fail(1 + wrong.argmax(), f"expected {width} numbers; got {width + 1}")
        table[:, 0] = 0
    if lifting is None:
        lines.check_range(first, table, 0, 1, f"expected 0 or 1; got {{}}; {BASE_MATRIX_HINT}")
    else:
        _check_shifts(lines, first, table, max(lifting, 2))
    return Contents(table[:, 1:] if first and has_index else table)


def _check_shifts(lines: Lines, first: int, base: Array, lifting: int) -> None:
    message = f"expected a shift from -1 to {lifting - 1} for a lifting of {lifting}; got {{}}"
    lines.check_range(first, base, -1, lifting - 1, message)


def _check_empty_cells(lines: Lines, first: int) -> None:
    """Blanks in a spreadsheet could mean 0 or −1; only wholly blank columns are harmless."""
    separator = next((mark for mark in ",;\t" if mark in lines.source), None)
    if separator is None:
        return
    source = "\n" + plain_text(lines.source, keep=separator).replace(" ", "")
    if separator * 2 not in source and "\n" + separator not in source:
        return
    texts = source.split("\n")
    shapes = [
        re.sub(f"[^{separator}]+", "x", texts[number].rstrip(separator))
        for number in lines.numbers[first:]
    ]
    for index, shape in enumerate(shapes):
        if shape != shapes[0] and shape.lstrip("\t") != shapes[0].lstrip("\t"):
            lines.fail(first + index, "some cells are empty; write 0, or -1 in a base matrix")


def render_dense(code: Code, separator: str) -> Iterator[bytes]:
    H = code.H
    rows, columns = H.shape
    if 2 * rows * columns > MAX_BYTES:
        raise ValueError(
            f"{rows} × {columns} as dense text would pass the limit of {MAX_BYTES:,} bytes;"
            " use a sparse format such as .alist"
        )
    step = 2**20 // columns + 1
    for begin in range(0, rows, step):
        block = H[begin : begin + step].toarray()
        characters = np.full((len(block), 2 * columns), ord(separator), np.uint8)
        characters[:, ::2] = block + ord("0")
        characters[:, -1] = ord("\n")
        yield characters.tobytes()
    yield from render_notes(code)


def render_base(code: Code, separator: str) -> Iterator[bytes]:
    yield from render_rows(_base_matrix(code), separator)
    yield from render_notes(code, with_lifting=False)


def render_qc(code: Code) -> Iterator[bytes]:
    base = _base_matrix(code)
    yield f"{base.shape[1]} {base.shape[0]} {code.lifting}\n\n".encode()
    yield from render_rows(base)
    pattern = np.isin(np.arange(base.shape[1]), code.sent // code.lifting)
    if len(code.shortened) or not np.array_equal(
        code.sent, np.flatnonzero(pattern.repeat(code.lifting))
    ):
        yield from render_notes(code)
    elif not pattern.all():
        yield b"\n"
        yield from render_rows(pattern[None])


def _base_matrix(code: Code) -> Array:
    H, lifting = code.H, code.lifting
    shape = H.shape[0] // lifting, H.shape[1] // lifting
    if lifting == 1 or 3 * shape[0] * shape[1] > MAX_BYTES:
        raise ValueError(
            f"a code with a lifting of {lifting} has no base matrix; use .alist or .npz"
        )
    rows, columns, shifts = circulants_of(H, lifting).T
    base = np.full(shape, -1, np.int32)
    base[rows, columns] = shifts
    if (base >= 0).sum() < len(shifts):
        raise ValueError(
            "a base matrix has one shift in a block, but H has more; use .alist or .npz"
        )
    return base
