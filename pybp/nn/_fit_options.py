"""Checks the options of `fit` that depend on the network."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _backend, _checks
from pybp._network_records import Samples
from pybp.nn._faults import refuse_non_finite
from pybp.nn._samples import checked_samples
from pybp.nn._sequences import require_sequences

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

# With fewer rows, rounding the weights after each update costs more than it saves.
LEAST_BFLOAT16_BATCH = 8


def uses_bfloat16(net: "Sequential", precision: str | None, batch_size: int) -> bool:
    if precision is None:
        return False
    choices = ("float32", "bfloat16") if net.dtype == np.float32 else ("float64",)
    _checks.choice(f"precision for a {net.dtype} network", precision, choices)
    pays = batch_size >= LEAST_BFLOAT16_BATCH and not net._architecture.depth
    return precision == "bfloat16" and pays and _backend.kernels.bfloat16_available()


def window(net: "Sequential", truncate: int | None) -> int:
    """The steps that a gradient flows through; zero for all."""
    if truncate is None:
        return 0
    require_sequences(net, "truncate")
    return _checks.integer("truncate", truncate, 1)


def validation(
    net: "Sequential", data: tuple[Any, ...] | None, lengths: ArrayLike | None, is_padded: bool
) -> Samples | None:
    if data is None and lengths is None:
        return None
    if not isinstance(data, tuple | list) or len(data) not in (2, 3):
        raise TypeError("validation_data must be (X, y) or (X, y, sample_weight)")
    if is_padded and lengths is None:
        raise ValueError(
            "with lengths, validation_data needs validation_lengths, or its padding would be "
            "scored. If it has none, give each sequence's full length"
        )
    try:
        samples = checked_samples(
            net, data[0], data[1], data[2] if data[2:] else None, lengths=lengths
        )
        refuse_non_finite(net, samples)
    except ValueError as error:
        raise ValueError(f"in validation_data, {error}") from None
    return samples
