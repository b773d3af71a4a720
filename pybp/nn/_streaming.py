"""Prediction that carries the recurrent layers' state from one call to the next."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pybp._network_records import Array
from pybp.nn._arrays import numeric
from pybp.nn._sequences import checked_sequences
from pybp.nn._training import predict_samples

if TYPE_CHECKING:
    from pybp.nn._architecture import Architecture
    from pybp.nn.network import Sequential


def advance(
    net: "Sequential", X: Any, state: ArrayLike | None, lengths: ArrayLike | None
) -> tuple[Array, Array]:
    architecture = _of_sequences(net)
    samples, is_one = checked_sequences(net, X, lengths)
    segment, counts = architecture.segment, samples.word_counts
    if segment and lengths is None and counts is not None and (counts[:, -1] < segment).any():
        raise ValueError(
            f"each call starts a new segment, so X must hold whole segments of {segment} steps; "
            f"got {counts[0].sum()} steps. To end a sequence on a shorter one, pass lengths"
        )
    shape = (architecture.state_size,) if is_one else (samples.size, architecture.state_size)
    state = np.zeros(shape, net.dtype) if state is None else _copied_state(net, state, shape)
    outputs = predict_samples(net, samples, state)
    return outputs[0] if is_one else outputs, state


def step(
    net: "Sequential", x: Any, state: ArrayLike | None, lengths: ArrayLike | None
) -> tuple[Array, Array]:
    architecture = _of_sequences(net)
    x = numeric("x", x, net.dtype)
    if lengths is None and (not architecture.reads_tokens or x.dtype.kind == "i"):
        result = net._engine().step_array(x[..., None] if architecture.reads_tokens else x, state)
        if result is not None:
            return result
    axes = ["words"] * (architecture.depth - 1) + [str(net.inputs)] * (
        not architecture.reads_tokens
    )
    fits = architecture.reads_tokens or x.shape[-1:] == (net.inputs,)
    if x.ndim - len(axes) not in (0, 1) or not fits:
        raise ValueError(
            f"x must be one step, of the shape ({', '.join(['rows', *axes])}); got {x.shape}. "
            "advance takes many steps"
        )
    time_axis = x.ndim - len(axes)
    if not architecture.segment:
        x = np.expand_dims(x, time_axis)
        if lengths is not None and architecture.depth == 2:
            lengths = np.expand_dims(lengths, -1)
    elif x.shape[time_axis] > architecture.segment:
        raise ValueError(
            f"x must be one segment of {architecture.segment} steps; got {x.shape[time_axis]}"
        )
    outputs, state = advance(net, x, state, lengths)
    return outputs[..., 0, :] if architecture.has_step_outputs else outputs, state


def _of_sequences(net: "Sequential") -> "Architecture":
    if not net._architecture.depth:
        raise ValueError("this network has no sequence layer, and so no state; use predict")
    return net._architecture


def _copied_state(net: "Sequential", given: ArrayLike, shape: tuple[int, ...]) -> Array:
    with np.errstate(over="ignore"):
        state = numeric("state", given, net.dtype).astype(net.dtype, order="C")
    if state.shape != shape:
        raise ValueError(f"state must have the shape {shape}; got {state.shape}")
    if not np.isfinite(state).all():
        raise ValueError(f"state must be finite; got {state[~np.isfinite(state)][0]}")
    return state
