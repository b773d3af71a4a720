"""Single kernels, for arrays of any shape and stride.

float32 and float16 input is computed in float32, and all other real input in float64.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybp import _backend, _checks, _rules

__all__ = ["check_node", "sigmoid", "sigmoid_backward"]

Array = NDArray[Any]

MAX_DEGREE = 2**22


def sigmoid(x: ArrayLike, out: Array | None = None) -> Array:
    """The logistic function y = 1 / (1 + exp(−x)), within 4 ULP wherever y is a normal number.

    ``out`` has the shape and float type of the result, and may overlap ``x``.

    >>> sigmoid([-np.inf, 0.0, np.inf])
    array([0. , 0.5, 1. ])
    """
    # The extension takes arrays that need no preparing; checking here would double a short call.
    if (
        out is not None
        and _backend.kernels is _backend.native
        and _backend.native.sigmoid(x, out, False)
    ):
        return out
    return _elementwise(_backend.kernels.sigmoid, _as_floats(x=x), out)


def sigmoid_backward(y: ArrayLike, grad: ArrayLike, out: Array | None = None) -> Array:
    """The gradient at a sigmoid's input, grad · y (1 − y), from its output ``y``.

    ``y`` and ``grad`` broadcast against each other. ``out`` may overlap either.

    >>> sigmoid_backward([0.5, 1.0], 2.0)
    array([0.5, 0. ])
    """
    if (
        out is not None
        and _backend.kernels is _backend.native
        and _backend.native.sigmoid_backward(y, grad, out, False)
    ):
        return out
    return _elementwise(_backend.kernels.sigmoid_backward, _as_floats(y=y, grad=grad), out)


def check_node(
    messages: ArrayLike,
    rule: str = "min-sum",
    *,
    scale: float | None = None,
    offset: float | None = None,
) -> Array:
    """The extrinsic LLRs that checks send, from the LLRs (..., degree) that they receive.

    Edge i gets 2 atanh(∏ tanh(m_j / 2)) over all j ≠ i from "sum-product", "tanh" and
    "gallager-phi", and ∏ sign(m_j) · min |m_j| from "min-sum". "normalized-min-sum" multiplies
    that by ``scale`` (0.8), and "offset-min-sum" moves it ``offset`` (0.5) towards zero. In
    float32, "tanh" saturates at 17 and the other exact forms at 80; in float64, at 37 and 700.

    >>> check_node([2.0, -1.0, 3.0])
    array([-1.,  2., -1.])
    """
    resolved = _rules.resolve(rule, scale, offset, _rules.SOFT_RULES)
    (llrs,) = _as_floats(messages=messages)
    if llrs.ndim == 0:
        raise ValueError("messages must have shape (..., degree); got a scalar")
    _checks.integer("the degree", llrs.shape[-1], 0, MAX_DEGREE)
    out = np.empty(llrs.shape, llrs.dtype)
    if not _backend.kernels.check_node(resolved, np.require(llrs, requirements=["C", "A"]), out):
        raise _checks.nan_error("messages", llrs)
    return out


def _as_floats(**named: ArrayLike) -> list[Array]:
    """The arguments as arrays of one float type. Python numbers adopt the arrays' type."""
    arrays = []
    types = set()
    for name, value in named.items():
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold real numbers; got dtype {array.dtype}")
        if type(value) not in (int, float):
            types.add(array.dtype.char)
        arrays.append(array)
    dtype = np.float32 if types and types <= {"e", "f"} else np.float64
    return [array.astype(dtype, copy=False) for array in arrays]


def _elementwise(kernel: Callable[..., bool], inputs: list[Array], out: Array | None) -> Array:
    if any(array.shape != inputs[0].shape for array in inputs):
        inputs = list(np.broadcast_arrays(*inputs))
    is_new = out is None
    if out is None:
        out = np.empty_like(inputs[0])
    else:
        _check_out(out, inputs[0])
    if not kernel(*inputs, out, is_new):
        # NumPy's iterator hands over contiguous pieces, and copies whatever overlaps.
        common = ["contig", "aligned", "overlap_assume_elementwise"]
        modes: Any = [["readonly", *common]] * len(inputs) + [["writeonly", *common]]
        with np.nditer(
            [*inputs, out],
            flags=["external_loop", "buffered", "grow_inner", "copy_if_overlap", "zerosize_ok"],
            op_flags=modes,
        ) as pieces:
            for piece in pieces:
                if not kernel(*piece, is_new):
                    # Some NumPy versions hand over a broadcast operand with a stride of zero.
                    kernel(*map(np.array, piece[:-1]), piece[-1], is_new)
    return out


def _check_out(out: object, like: Array) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != like.dtype:
        got = f"dtype {out.dtype}" if isinstance(out, np.ndarray) else type(out).__name__
        raise TypeError(f"out must be an array of {like.dtype}; got {got}")
    if out.shape != like.shape:
        raise ValueError(f"out must have shape {like.shape}; got {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
