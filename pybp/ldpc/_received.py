"""Checks the LLRs and syndromes given to a decoder, and puts them in the form that kernels take."""

import numpy as np
from numpy.typing import ArrayLike

from pybp.ldpc._matrix import Array

_TAKEN_AS_THEY_ARE = {np.dtype(np.int8), np.dtype(np.float32), np.dtype(np.float64)}


def as_llrs(llr: ArrayLike, n: int) -> Array:
    """An array (..., n) of int8, float32 or float64."""
    array = np.asarray(llr)
    if array.dtype not in _TAKEN_AS_THEY_ARE:
        array = _as_floats(array)
    if array.shape[-1:] != (n,):
        raise ValueError(f"llr must have shape (..., {n}), a frame to a row; got {array.shape}")
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _as_floats(array: Array) -> Array:
    kind = array.dtype.kind
    if kind not in "biuf":
        raise TypeError(f"llr must hold real numbers; got dtype {array.dtype}")
    if kind in "bu" or (kind == "i" and array.size and (array.min(), array.max()) == (0, 1)):
        what = "holds only 0 and 1" if kind == "i" else f"has dtype {array.dtype}"
        raise TypeError(
            f"llr {what}, which looks like bits. An LLR is log(P(0) / P(1)): for"
            " bits that are wrong with probability p, pass (1 - 2.0 * bits) * np.log((1 - p) / p)"
        )
    return array.astype(np.float32 if array.dtype.char in "ef" else np.float64, order="C")


def with_syndrome(llr: Array, syndrome: ArrayLike, checks: int, integer_decoder: bool) -> Array:
    """Each frame's LLRs, followed by its syndrome as certain bits."""
    bits = np.asarray(syndrome)
    if bits.shape[-1:] != (checks,):
        raise ValueError(f"syndrome must have shape (..., {checks}); got {bits.shape}")
    ones = bits == 1
    if not (ones | (bits == 0)).all():
        raise ValueError("syndrome must hold only 0 and 1; take H @ word modulo 2")
    try:
        frames = np.broadcast_shapes(llr.shape[:-1], bits.shape[:-1])
    except ValueError:
        raise ValueError(
            f"llr {llr.shape} and syndrome {bits.shape} must have the same frames, or only one"
        ) from None
    if llr.dtype == np.int8 and not integer_decoder:
        llr = np.maximum(llr, -127) / np.float32(4)
    certain = llr.dtype.type(127 if llr.dtype == np.int8 else np.inf)
    joined = np.empty((*frames, llr.shape[-1] + checks), llr.dtype)
    joined[..., : llr.shape[-1]] = llr
    joined[..., llr.shape[-1] :] = np.where(ones, -certain, certain)
    return joined
