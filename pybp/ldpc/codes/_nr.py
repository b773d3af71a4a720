"""5G NR: one code block of 3GPP TS 38.212, with its rate matching."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pybp import _checks
from pybp.ldpc._matrix import MAX_SIDE, Array, lift
from pybp.ldpc.code import Code
from pybp.ldpc.codes import _tables


class _Graph(NamedTuple):
    message_blocks: int
    blocks: int
    # The block of the circular buffer at which each redundancy version starts (table 5.4.2.1-2).
    starts: tuple[int, int, int, int]


_GRAPHS = {1: _Graph(22, 68, (0, 17, 33, 56)), 2: _Graph(10, 52, (0, 13, 25, 43))}
_CORE_ROWS = 4
_MAX_LIFTING = 384
# Set i of the lifting sizes holds this number times the powers of two (table 5.3.2-1).
_LIFTING_SETS = (2, 3, 5, 7, 9, 11, 13, 15)


def nr(
    k: int,
    n: int | Sequence[int],
    *,
    rv: int | Sequence[int] = 0,
    bits_per_symbol: int = 1,
    base_graph: int | None = None,
) -> Code:
    """One 5G NR code block (3GPP TS 38.212) of k ≤ 8448 bits, rate-matched to n bits.

    No CRC is added. ``rv`` is the redundancy version, 0 to 3. With ``bits_per_symbol`` above 1 the
    bits pass the interleaver of section 5.4.2.2. The base graph follows section 7.2.2 from k and
    k / n, unless ``base_graph`` is 1 or 2. H leaves out the block rows whose parity is never sent.

    A list for ``rv``, and perhaps for ``n``, gives those transmissions end to end. Decoding that
    code combines their LLRs. The first transmission's n chooses the base graph.

    >>> nr(1000, 2000).n, nr(1000, 2000, rv=[0, 2]).n, nr(1000, [2000, 500], rv=[0, 2]).n
    (2000, 4000, 2500)
    """
    k = _checks.integer("k", k, 1, 22 * _MAX_LIFTING)
    bits_per_symbol = _checks.integer("bits_per_symbol", bits_per_symbol, 1)
    transmissions = _transmissions(n, rv, bits_per_symbol)
    if base_graph is None:
        base_graph = _choose_graph(k, transmissions[0][0])
    graph = _GRAPHS[base_graph := _tables.size("base_graph", base_graph, _GRAPHS)]
    if k > graph.message_blocks * _MAX_LIFTING:
        raise ValueError(f"base graph 2 takes k up to {10 * _MAX_LIFTING}; got {k}")
    if not k <= (total := sum(length for length, _ in transmissions)) <= MAX_SIDE:
        raise ValueError(f"the bits sent must number from k = {k} to {MAX_SIDE:,}; got {total:,}")
    lifting, lifting_set = _choose_lifting(k, base_graph)
    sent = np.concatenate(
        [
            _select_bits(graph, lifting, k, length, version).reshape(bits_per_symbol, -1).T.ravel()
            for length, version in transmissions
        ]
    )

    # Past the core, block row i alone checks parity block i, and says nothing if that is not sent.
    is_kept = np.arange(graph.blocks) < graph.message_blocks + _CORE_ROWS
    is_kept[sent // lifting] = True
    new_block = np.cumsum(is_kept) - 1
    table = np.array(_tables.lines("nr", str(base_graph)))
    table = table[is_kept[graph.message_blocks + table[:, 0]]]
    rows = new_block[graph.message_blocks + table[:, 0]] - graph.message_blocks
    circulants = np.column_stack([rows, new_block[table[:, 1]], table[:, 2 + lifting_set]])
    blocks = int(is_kept.sum())
    code = Code(
        lift((blocks - graph.message_blocks, blocks), circulants, lifting),
        sent=new_block[sent // lifting] * lifting + sent % lifting,
        shortened=np.arange(k, graph.message_blocks * lifting),
        lifting=lifting,
        name=f"5G NR BG{base_graph} {k}/{total}",
    )
    return code._with_message(np.arange(k))


def _transmissions(n: object, rv: object, bits_per_symbol: int) -> list[tuple[int, int]]:
    """The length and redundancy version of each transmission."""
    lengths = [_checks.integer("n", x, 1, MAX_SIDE) for x in np.array(n, object).ravel()]
    versions = [_checks.integer("rv", x, 0, 3) for x in np.array(rv, object).ravel()]
    if len(lengths) == 1:
        lengths *= len(versions)
    if not versions or len(lengths) != len(versions):
        raise ValueError(f"rv must give a version for each transmission; got n={n}, rv={rv}")
    if any(length % bits_per_symbol for length in lengths):
        raise ValueError(f"n must be a multiple of bits_per_symbol = {bits_per_symbol}; got {n}")
    return list(zip(lengths, versions, strict=True))


def _choose_graph(k: int, n: int) -> int:
    small = k <= 292 or (k <= 3824 and 100 * k <= 67 * n) or 4 * k <= n
    return 2 if small and k <= 10 * _MAX_LIFTING else 1


def _choose_lifting(k: int, base_graph: int) -> tuple[int, int]:
    """The smallest lifting size that holds the message, and its set (section 5.2.2)."""
    blocks = 22 if base_graph == 1 else 10 if k > 640 else 9 if k > 560 else 8 if k > 192 else 6
    return min(
        (first << power, index)
        for index, first in enumerate(_LIFTING_SETS)
        for power in range(8)
        if blocks * (first << power) >= k
    )


def _select_bits(graph: _Graph, lifting: int, k: int, length: int, version: int) -> Array:
    """Go round the buffer, which lacks the first two blocks, and skip the filler (5.4.2.1)."""
    buffer = np.roll(
        np.arange(2 * lifting, graph.blocks * lifting), -graph.starts[version] * lifting
    )
    return np.resize(buffer[(buffer < k) | (buffer >= graph.message_blocks * lifting)], length)
