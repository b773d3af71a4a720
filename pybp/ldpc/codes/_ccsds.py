"""The codes of CCSDS 131.0-B, TM Synchronization and Channel Coding."""

import numpy as np

from pybp.ldpc._matrix import lift
from pybp.ldpc.code import Code
from pybp.ldpc.codes import _tables

_MESSAGE_BLOCKS = {"1/2": 2, "2/3": 4, "4/5": 8}


def ar4ja(k: int, rate: str | float) -> Code:
    """The CCSDS AR4JA code for k = 1024, 4096 or 16384 message bits and rate "1/2", "2/3" or "4/5".

    H has 3 rows of M × M blocks, and its last M columns are punctured. Each block is a sum of
    permutations, which are made of circulants of size M / 4.

    >>> code = ar4ja(1024, "1/2")
    >>> code.n, code.H.shape
    (2048, (1536, 2560))
    """
    k = _tables.size("k", k, (1024, 4096, 16384))
    rate = _tables.rate_name(rate, _MESSAGE_BLOCKS)
    blocks = _MESSAGE_BLOCKS[rate]
    block_size = k // blocks
    # A lower rate's protograph is the right-hand part of the highest rate's.
    protograph = _tables.circulants("ccsds", "protograph") - [0, 8 - blocks, 0]
    theta = [0, *_tables.lines("ccsds", "theta")[0]]
    phi = [[0, *line] for line in _tables.lines("ccsds", f"phi {block_size}")]
    circulants = [
        (4 * row + j, 4 * column + (theta[permutation] + j) % 4, phi[j][permutation])
        for row, column, permutation in protograph
        if column >= 0
        for j in range(4)
    ]
    code = Code(
        lift((12, 4 * (blocks + 3)), np.array(circulants), block_size // 4),
        sent=np.arange(k + 2 * block_size),
        lifting=block_size // 4,
        name=f"AR4JA {k} {rate}",
    )
    return code._with_message(np.arange(k))


def ccsds_c2() -> Code:
    """The basic CCSDS C2 code, (8176, 7156): 2 × 16 circulants of size 511 and weight 2.

    H has two redundant rows, so columns 7154 and 7665 carry message bits too. The standard's
    (8160, 7136) frame is a shortened and padded subcode of this code.

    >>> ccsds_c2().k
    7156
    """
    H = lift((2, 16), _tables.circulants("ccsds", "c2"), 511)
    return Code(H, lifting=511, name="CCSDS C2")._with_message(np.append(np.arange(7155), 7665))
