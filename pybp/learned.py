"""Trained decoders: back-propagation through belief propagation."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pybp import _backend, _checks, _rules, nn
from pybp._decoder_records import Steps
from pybp._progress import Progress
from pybp.ldpc import Decoder, Weights
from pybp.ldpc.channels import MAX_DECIBELS, checked_seed, noise_key
from pybp.ldpc.weights import MAX_OFFSET, MAX_SCALE
from pybp.nn._training import DivergenceError, step_rates
from pybp.nn.optimizers import Optimizer

__all__ = ["load", "train"]

MAX_STEPS = 10**7
MAX_BATCH_SIZE = 2**20
# Of (edges + bits) × iterations. The backward pass keeps 64 bytes for each.
MAX_UNROLLED_SIZE = 2**24

_LEARNS = {"both": (True, True), "scales": (True, False), "offsets": (False, True)}
# Edge updates between two looks at the progress bar.
_WORK_PER_CALL = 2**29

load = Decoder.load


def train(
    decoder: Decoder,
    ebn0_db: ArrayLike,
    steps: int = 3000,
    batch_size: int = 128,
    seed: int | None = 0,
    *,
    per: str | None = None,
    tied: bool = False,
    learn: str = "both",
    optimizer: Optimizer | None = None,
    progress: bool | None = None,
) -> Decoder:
    """Learn min-sum's scales and offsets, and return a decoder that uses them.

    In iteration t, edge e sends max(scale[t, e] · minimum − offset[t, e], 0) (Nachmani et al.,
    arXiv:1607.04793; Lugosch and Gross, arXiv:1701.05931). Each step draws new frames of BPSK in
    Gaussian noise, and lowers the mean cross-entropy of all bits after every iteration. The losses
    are in the result's ``weights.loss``. On one instruction set the seed fixes the weights.

    Args:
        decoder: gives the code, the schedule, ``max_iter`` and the first weights. The result is a
            min-sum decoder whatever its rule, and keeps its other settings.
        ebn0_db: the range (low, high) of Eb/N0 to draw from, or one value.
        per: what has its own weights: each "edge", "circulant" or "iteration". The default is that
            of a trained ``decoder``, or else "edge".
        tied: whether all iterations share their weights.
        learn: "scales", "offsets" or "both".
        optimizer: by default Adam, at a rate that falls from 0.02 along a cosine. A schedule counts
            each step as an epoch.
        progress: show a bar. By default it shows in terminals and notebooks.

    On Ctrl-C, the ``KeyboardInterrupt`` has the result so far in its attribute ``decoder``.

    >>> from pybp import ldpc
    >>> decoder = ldpc.Decoder(ldpc.codes.wimax(576, "1/2"), "min-sum", max_iter=5)
    >>> better = train(decoder, ebn0_db=(2, 3), steps=50, per="circulant")
    >>> better.weights, bool(better.weights.loss[-1] < better.weights.loss[0])
    (<Weights per circulant, 5 x 76>, True)
    """
    start = _starting_weights(decoder, per, tied)
    steps = _checks.integer("steps", steps, 1, MAX_STEPS)
    if optimizer is None:
        optimizer = nn.Adam(0.02, epsilon=1e-10, schedule=nn.CosineDecay(steps))
    run = _first_steps(start, ebn0_db, batch_size, seed, learn, optimizer)
    run = run._replace(
        rates=step_rates(optimizer, 0, steps, 1).ravel(), losses=np.full(steps, np.nan)
    )

    def so_far() -> Decoder:
        scales, offsets = run.values[..., : start.scales.shape[1]].swapaxes(0, 1)
        loss = run.losses[~np.isnan(run.losses)]
        weights = Weights(decoder.code, scales, offsets, start.per, loss=loss)
        return decoder.replace(rule="min-sum", weights=weights)

    try:
        _run(decoder.replace(rule="min-sum", precision="float32", weights=start), run, progress)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["decoder"] = so_far()
        raise
    return so_far()


def _run(decoder: Decoder, run: Steps, progress: bool | None) -> None:
    steps = len(run.rates)
    work = max(run.batch_size, 16) * decoder.max_iter * (decoder.code.H.nnz + decoder.code.n)
    at_once = 1 + _WORK_PER_CALL // work
    with Progress(progress, steps, "step") as bar:
        for first in range(0, steps, at_once):
            done = min(first + at_once, steps)
            part = run._replace(
                first_step=first, rates=run.rates[first:done], losses=run.losses[first:done]
            )
            _backend.kernels.train_decoder(decoder._engine(), part)
            if not (np.isfinite(part.losses).all() and np.isfinite(run.values).all()):
                raise DivergenceError(f"training diverged by step {done}; lower the rate")
            bar.update(done, f"loss {part.losses.mean():.4g}")


def _starting_weights(decoder: Decoder, per: str | None, tied: bool) -> Weights:
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be an ldpc.Decoder; got {type(decoder).__name__}")
    code, trained = decoder.code, decoder.weights
    _checks.choice("the rule of a decoder to train", decoder.rule, _rules.SOFT_RULES)
    iterations = _checks.integer("max_iter of a decoder to train", decoder.max_iter, 1)
    if code.H.nnz == 0:
        raise ValueError("H has no ones, so there are no weights to train")
    if (size := code.H.nnz + code.H.shape[1]) * iterations > MAX_UNROLLED_SIZE:
        raise ValueError(
            f"training unrolls at most {MAX_UNROLLED_SIZE:,} (edges + bits) × iterations;"
            f" got {size:,} × {iterations:,}: lower max_iter"
        )
    rows = np.arange(1 if tied else iterations)
    if trained is None:
        usual = 1 if decoder.rule in _rules.MIN_SUM_RULES else _rules.default_corrections(0)[0]
        scales = np.full((len(rows), 1), decoder.scale or usual)
        offset = min(decoder.offset or 0, MAX_OFFSET)
        return Weights(code, scales, offset, "edge" if per is None else per)
    if per not in (None, trained.per) and trained.per != "iteration":
        raise ValueError(f"weights per {trained.per} cannot go on as weights per {per}")
    rows = np.minimum(rows, len(trained.scales) - 1)
    return Weights(code, trained.scales[rows], trained.offsets[rows], per or trained.per)


def _first_steps(
    start: Weights,
    ebn0_db: ArrayLike,
    batch_size: int,
    seed: int | None,
    learn: str,
    optimizer: Optimizer,
) -> Steps:
    """The state before training, as a run of no steps."""
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be one such as nn.Adam(0.02); got {optimizer!r}")
    levels = np.ravel(ebn0_db).tolist()
    if len(levels) not in (1, 2):
        raise ValueError(
            f"ebn0_db must be a range (low, high) or one value; got {len(levels)} values"
        )
    levels = [_checks.real("ebn0_db", level, -MAX_DECIBELS, MAX_DECIBELS) for level in levels]
    if start.code.k == 0:
        raise ValueError("Eb/N0 needs a code with message bits; got k = 0")
    to_esn0 = 10 * math.log10(start.code.rate)
    # No simulation has this key, so a decoder is never measured on the noise that it learnt from.
    key = noise_key(f"training {checked_seed(seed)}")
    values = np.stack([start.scales, start.offsets], 1)
    values = np.ascontiguousarray(np.pad(values, ((0, 0), (0, 0), (0, -values.shape[2] % 16))))
    return Steps(
        rule=optimizer.rule(),
        key=key,
        lowest_db=min(levels) + to_esn0,
        highest_db=max(levels) + to_esn0,
        batch_size=_checks.integer("batch_size", batch_size, 1, MAX_BATCH_SIZE),
        learns=_LEARNS[_checks.choice("learn", learn, _LEARNS)],
        limits=(MAX_SCALE, MAX_OFFSET),
        first_step=0,
        rates=np.empty(0),
        losses=np.empty(0),
        values=values,
        moments=np.zeros((2, *values.shape), np.float32),
        gradient=np.zeros_like(values),
    )
