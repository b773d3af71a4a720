"""MacKay's alist: bits and checks, the largest degrees, every degree, then each bit's checks and
each check's bits, counted from 1 and perhaps padded with zeros."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pybp.ldpc._formats.contents import MAX_BYTES, Contents
from pybp.ldpc._formats.text import Lines, render_notes, render_rows
from pybp.ldpc._matrix import check_size, from_entries, owners
from pybp.ldpc.code import Code


def recognises(lines: Lines, lifting: int | None) -> bool:
    """Whether the text starts with two numbers, and is not just a matrix of two columns."""
    if lines.counts[0] != 2:
        return False
    return bool((lines.counts != 2).any()) or (lifting is None and min(lines[0]) > 1)


def parse(lines: Lines) -> Contents:
    bits, checks = lines[0]
    try:
        check_size(checks, bits)
    except ValueError as error:
        lines.fail(0, str(error))
    if len(lines) < 2 or lines.counts[1] != 2:
        lines.fail(1, "an alist's second line must hold the largest bit and check degrees")
    head = 4 + bits + checks
    if len(lines.values) < head:
        lines.fail(
            len(lines), f"the file ends within the degrees of {bits} bits and {checks} checks"
        )
    for end, what in ((4 + bits, f"{bits} bit"), (head, f"{checks} check")):
        if end not in lines.starts:
            lines.fail_at(end, f"expected the line to end after {what} degrees")
    degrees = lines.values[4:head].astype(np.int64)
    limits = np.repeat([checks, bits], [bits, checks])
    lines.check_range(2, degrees, 0, limits, f"a degree of {{}} is impossible in {checks} × {bits}")

    # A list of degree 0 is a blank line or only padding, so such lines and nodes drop out alike.
    positions = head + np.flatnonzero(lines.values[head:])
    counts = np.diff(np.searchsorted(positions, lines.starts))
    listed, nodes = np.flatnonzero(counts), np.flatnonzero(degrees)

    def node_name(node: Any) -> str:
        return f"bit {node + 1}" if node < bits else f"check {node - bits + 1}"

    common = min(len(listed), len(nodes))
    if (wrong := counts[listed[:common]] != degrees[nodes[:common]]).any():
        line, node = listed[wrong.argmax()], nodes[wrong.argmax()]
        short = f", and the file has only {common} of {len(nodes)} lists" * (common < len(nodes))
        lines.fail(
            line,
            f"{node_name(node)} has degree {degrees[node]}, but {counts[line]} entries"
            f" (counted from 1){short}",
        )
    if common < len(nodes):
        lines.fail(
            len(lines), f"the file is cut short: it ends after {common} of {len(nodes)} lists"
        )
    if common < len(listed):
        lines.check_end(listed[common])

    node_of = np.repeat(np.arange(bits + checks), degrees)
    entries = lines.values[positions].astype(np.int64)
    if (wrong := (entries < 0) | (entries > limits[node_of])).any():
        at = wrong.argmax()
        lines.fail_at(
            positions[at], f"expected an index from 1 to {limits[node_of[at]]}; got {entries[at]}"
        )
    split = degrees[:bits].sum()
    by_bit = (entries[:split] - 1) * bits + node_of[:split]
    by_check = (node_of[split:] - bits) * bits + entries[split:] - 1
    edges = np.sort(by_bit)
    if (edges[1:] == edges[:-1]).any() or not np.array_equal(edges, np.sort(by_check)):
        keys = np.concatenate([by_bit, by_check + bits * checks])
        repeated = np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
        if len(repeated):
            lines.fail_at(positions[repeated[0]], f"index {entries[repeated[0]]} is listed twice")
        at = np.append(np.isin(by_bit, by_check), np.isin(by_check, by_bit)).argmin()
        other = entries[at] - 1 + (bits if at < split else 0)
        lines.fail_at(
            positions[at],
            f"the two halves disagree: {node_name(node_of[at])} lists {node_name(other)},"
            f" but line {_line_of(lines, listed, nodes, other)} does not list it in turn",
        )
    return Contents(from_entries((checks, bits), *np.divmod(edges, bits)), may_be_transposed=True)


def _line_of(lines: Lines, listed: Any, nodes: Any, node: Any) -> int:
    """The line of a node's list, or of its degree if that is 0."""
    if node in nodes:
        return int(lines.numbers[listed[np.searchsorted(nodes, node)]])
    return int(lines.numbers[np.searchsorted(lines.starts, 4 + node, "right") - 1])


def render(code: Code) -> Iterator[bytes]:
    halves: list[Any] = [code.H.tocsc(), code.H]
    degrees = [np.diff(half.indptr) for half in halves]
    yield from render_rows(np.array([[len(d) for d in degrees], [d.max() for d in degrees]]))
    for each in degrees:
        yield from render_rows(each[None])
    for half, each in zip(halves, degrees, strict=True):
        if 2 * len(each) * int(each.max()) > MAX_BYTES:
            raise ValueError(
                f"a padded alist would pass the limit of {MAX_BYTES:,} bytes; use .npz"
            )
        padded = np.zeros((len(each), each.max()), np.int32)
        owner = owners(half.indptr)
        padded[owner, np.arange(half.nnz) - half.indptr[owner]] = half.indices + 1
        yield from render_rows(padded)
    yield from render_notes(code)
