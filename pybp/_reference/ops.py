"""Element-wise kernels. Each returns whether it ran, which the extension may decline to do.

`is_new` says that `out` has just been allocated, which bears on speed alone.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def sigmoid(x: NDArray[Any], out: NDArray[Any], is_new: bool) -> bool:
    with np.errstate(over="ignore"):
        out[...] = 1 / (1 + np.exp(-x.astype(np.float64)))
    return True


def sigmoid_backward(y: NDArray[Any], grad: NDArray[Any], out: NDArray[Any], is_new: bool) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        out[...] = grad * (y * (1 - y))
    return True
