"""The scales and offsets of a trained min-sum decoder."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybp import _checks
from pybp.ldpc import _graph
from pybp.ldpc.code import Code

SHARING = ("edge", "circulant", "iteration")
# What int8 decoding can hold.
MAX_SCALE = 2.0
MAX_OFFSET = 8.0
MAX_EDGE_ITERATIONS = 2**26


class Weights:
    """With ``Decoder(code, "min-sum", weights=...)``, an edge sends max(scale · min − offset, 0).

    ``pybp.learned.train`` finds good weights. They never change, and belong to one code.

    Args:
        scales: (iterations, count), from 0 to 2. Later iterations use the last row again.
        offsets: in LLR units, from 0 to 8. The two arrays broadcast against each other.
        per: what has a column of its own. "edge": each 1 of H, row by row. "circulant": each edge
            of a quasi-cyclic code's base graph, in the order that H's rows first meet them.
            "iteration": there is one column.
        loss: the loss at each step of the training that found them.

    >>> code = Code([[1, 1, 0], [0, 1, 1]])
    >>> Weights(code, scales=[[0.7], [0.9]], offsets=0.1, per="iteration")
    <Weights per iteration, 2 x 1>
    """

    def __init__(
        self,
        code: Code,
        scales: ArrayLike = 1.0,
        offsets: ArrayLike = 0.0,
        per: str = "edge",
        *,
        loss: ArrayLike = (),
    ) -> None:
        if not isinstance(code, Code):
            raise TypeError(f"code must be an ldpc.Code; got {type(code).__name__}")
        self._code = code
        self._per = _checks.choice("per", per, SHARING)
        count = _graph.weight_count(code, per)
        given = _bounded("scales", scales, MAX_SCALE), _bounded("offsets", offsets, MAX_OFFSET)
        rows = max(len(array) for array in given)
        for name, array in zip(("scales", "offsets"), given, strict=True):
            if array.shape not in ((1, 1), (1, count), (rows, 1), (rows, count)):
                raise ValueError(
                    f"{name} per {per} must have shape ({rows}, {count}); got {array.shape}"
                )
        if rows * code.H.nnz > MAX_EDGE_ITERATIONS:
            raise ValueError(
                f"weights may cover at most {MAX_EDGE_ITERATIONS:,} edges × iterations;"
                f" got {code.H.nnz:,} × {rows:,}"
            )
        self._values = np.stack([np.broadcast_to(array, (rows, count)) for array in given], 1)
        with np.errstate(over="ignore", invalid="ignore"):
            self._loss = np.array(loss, np.float32).ravel()
        self._values.flags.writeable = self._loss.flags.writeable = False

    @property
    def code(self) -> Code:
        return self._code

    @property
    def per(self) -> str:
        return self._per

    @property
    def scales(self) -> NDArray[np.float32]:
        return self._values[:, 0]

    @property
    def offsets(self) -> NDArray[np.float32]:
        return self._values[:, 1]

    @property
    def loss(self) -> NDArray[np.float32]:
        return self._loss

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the code and the numbers, the same on any machine and release."""
        head = f"{self._code.fingerprint} {self._per} ".encode()
        return hashlib.sha256(head + self._values.astype("<f4").tobytes()).hexdigest()[:32]

    def __repr__(self) -> str:
        return "<Weights per {}, {} x {}>".format(self._per, *self.scales.shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("code", "scales", "offsets", "per", "loss")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Weights.__init__(self, **state)


def _bounded(name: str, given: ArrayLike, highest: float) -> NDArray[np.float32]:
    array = np.asarray(given)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers; got dtype {array.dtype}")
    if array.ndim not in (0, 2) or array.shape[:1] == (0,):
        raise ValueError(
            f"{name} must be a number, or have a row for each iteration; got shape {array.shape}"
        )
    array = np.atleast_2d(array)
    if (outside := ~((array >= 0) & (array <= highest))).any():
        at = np.argwhere(outside)[0].tolist()
        raise ValueError(f"{name} must be from 0 to {highest:g}; got {array[tuple(at)]} at {at}")
    # Adding zero turns -0 into 0, which would otherwise flip a message's sign bit.
    return array.astype(np.float32) + np.float32(0)
