"""Single calls to the back end, on checked samples."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pybp._network_records import Array, Objective, Samples, SparseRows, Training, output_steps
from pybp.nn._faults import refuse_non_finite
from pybp.nn.optimizers import Optimizer
from pybp.nn.schedules import Schedule

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

# In an epoch of more batches than this, neighbouring batches share a scheduled rate.
MAX_RATES_PER_EPOCH = 1024


class DivergenceError(FloatingPointError, ValueError):
    """Training made the loss or the weights infinite or NaN. The last good weights remain."""


class Recipe(NamedTuple):
    """How to train. `per_batch` and `reported_share` are explained in `Objective`."""

    optimizer: Optimizer
    batch_size: int
    shuffle: bool = True
    l2: float = 0.0
    per_batch: bool = False
    clip_norm: float = 0.0  # zero for none
    clip_value: float = 0.0
    gradient_norms: bool = False
    bfloat16: bool = False
    reported_share: float = 1.0
    truncate: int = 0  # zero for none

    def batches(self, samples: Samples) -> int:
        return -(-samples.size // self.batch_size)


class EpochResults(NamedTuple):
    losses: Array  # (epochs,)
    gradient_norms: Array | None  # (epochs, layers)


def train_epochs(
    net: "Sequential",
    samples: Samples,
    recipe: Recipe,
    epochs: int = 1,
    seconds: float = math.inf,
    epochs_before: int = 0,
) -> EpochResults:
    """Train for `epochs`, or about `seconds`. A failure leaves the network as it was.

    An error message counts epochs on from `epochs_before`.
    """
    before = net._state
    state = before.continued_by(recipe.optimizer)
    first = state.epochs
    rates = step_rates(
        recipe.optimizer, first - state.schedule_start, epochs, recipe.batches(samples)
    )
    rule = recipe.optimizer.rule()
    if recipe.clip_norm or recipe.clip_value:
        rule = rule._replace(clip_norm=recipe.clip_norm, clip_value=recipe.clip_value)
    losses = np.empty(epochs)
    norms = np.zeros((epochs, 1 + len(net.layers))) if recipe.gradient_norms else None
    training = Training(
        rule,
        recipe.batch_size,
        recipe.shuffle,
        recipe.bfloat16,
        seconds,
        rates,
        state.moments,
        state.counters,
        losses,
        norms,
    )
    objective = Objective(
        recipe.l2, recipe.per_batch, True, state.seed, first, recipe.reported_share, recipe.truncate
    )

    net._state = state
    failure = net._engine().train(samples, objective, training)
    if failure is not None:
        net._state = before
        refuse_non_finite(net, samples)
        epoch, batch = failure
        raise DivergenceError(
            f"training diverged in epoch {epochs_before + epoch + 1}, by batch {batch + 1}: the "
            "loss or the weights are no longer finite. The network keeps its last good weights. "
            "Lower the rate, scale the inputs, or clip the gradients"
        )
    done = state.epochs - first
    return EpochResults(losses[:done], None if norms is None else norms[:done, 1:])


def loss_and_gradient(
    net: "Sequential",
    samples: Samples,
    l2: float = 0.0,
    per_batch: bool = False,
    dropout: bool = False,
    reported_share: float = 1.0,
    truncate: int = 0,
) -> tuple[float, Array]:
    """Of all samples as one batch. The gradient is laid out like `net.flat_parameters`."""
    gradient = np.empty_like(net.flat_parameters)
    state = net._state
    objective = Objective(
        l2, per_batch, dropout, state.seed, state.epochs, reported_share, truncate
    )
    return net._engine().evaluate(samples, objective, gradient), gradient


def mean_loss(net: "Sequential", samples: Samples) -> float:
    return net._engine().evaluate(samples, Objective(), None)


def predict_samples(net: "Sequential", samples: Samples, state: Array | None = None) -> Array:
    """Sequences start from `state`, if there is one, and advance it in place."""
    if net._architecture.has_step_outputs:
        steps = output_steps(net._architecture.specs[0], samples)
        outputs = np.zeros((samples.size, steps, net.outputs), net.dtype)
    else:
        outputs = np.empty((samples.size, net.outputs), net.dtype)
    if not net._engine().predict(samples, outputs, state) or isinstance(samples.inputs, SparseRows):
        refuse_non_finite(net, samples)
    return outputs


def step_rates(optimizer: Optimizer, first: int, epochs: int, batches: int) -> Array:
    """The rates of shape (epochs, parts), from epoch `first` of the schedule."""
    schedule = optimizer.schedule
    if schedule is None:
        return np.full((epochs, 1), optimizer.rate)
    if isinstance(schedule, Schedule):
        parts = min(batches, MAX_RATES_PER_EPOCH)
        times = np.arange(first, first + epochs)[:, None] + np.arange(parts) / parts
        factors = np.broadcast_to(schedule(times), times.shape)
    else:
        factors = np.array([[schedule(epoch)] for epoch in range(first, first + epochs)], float)
    valid = (factors >= 0) & (factors < math.inf)
    if not valid.all():
        epoch, part = np.argwhere(~valid)[0]
        raise ValueError(
            "a schedule's factor must be finite and at least 0; "
            f"got {factors[epoch, part]} for epoch {first + epoch}"
        )
    return np.ascontiguousarray(optimizer.rate * factors, np.float64)
