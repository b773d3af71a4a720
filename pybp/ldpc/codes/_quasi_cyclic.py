"""Codes from a base matrix of shifts."""

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp.ldpc._matrix import MAX_SIDE, Checked, check_size, expand
from pybp.ldpc.code import Code


def quasi_cyclic(base: ArrayLike, lifting: int) -> Code:
    """The code whose H has a Z × Z block, Z = ``lifting``, for each entry of a base matrix.

    −1 stands for zeros, and a shift 0 ≤ s < Z for the block whose row i has its one in column
    (i + s) mod Z. With a third axis, ``base[row, column]`` lists several shifts to add up.

    >>> quasi_cyclic([[1, -1, 0]], 3).H.toarray()
    array([[0, 1, 0, 0, 0, 0, 1, 0, 0],
           [0, 0, 1, 0, 0, 0, 0, 1, 0],
           [1, 0, 0, 0, 0, 0, 0, 0, 1]], dtype=uint8)
    """
    lifting = _checks.integer("lifting", lifting, 1, MAX_SIDE)
    shifts = np.asarray(base)
    if shifts.ndim not in (2, 3) or shifts.dtype.kind not in "iuf":
        raise ValueError(
            f"base must be a matrix of shifts; got {shifts.dtype} of shape {shifts.shape}"
        )
    shifts = np.atleast_3d(shifts)
    check_size(len(shifts) * lifting, shifts.shape[1] * lifting)
    with np.errstate(invalid="ignore", over="ignore"):
        wrong = ~((shifts >= -1) & (shifts < lifting))
        if shifts.dtype.kind == "f":
            wrong |= shifts != np.floor(shifts)
    if wrong.any():
        row, column, _ = at = np.unravel_index(wrong.argmax(), wrong.shape)
        raise ValueError(
            f"a shift must be a whole number from -1 to lifting - 1 = {lifting - 1};"
            f" got {shifts[at]} in row {row}, column {column}"
        )
    shifts = np.sort(shifts) if shifts.shape[2] > 1 else shifts
    if ((shifts[..., 1:] == shifts[..., :-1]) & (shifts[..., 1:] >= 0)).any():
        raise ValueError("a block lists the same shift twice")
    return Code(Checked(expand(shifts, lifting)), lifting=lifting)
