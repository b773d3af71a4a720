"""Monte Carlo measurement of error rates."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from itertools import islice, product
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp._files import PathLike
from pybp._progress import Progress
from pybp.ldpc import _scheduling
from pybp.ldpc._checkpoint import Checkpoint
from pybp.ldpc.channels import AWGN, Channel, ModulatedChannel, Rayleigh, checked_seed
from pybp.ldpc.curves import Curve, Point
from pybp.ldpc.decoder import Decoder

MAX_POINTS = 10_000
_MAX_FRAMES = 2**62


@overload
def simulate(decoder: Decoder, ebn0_db: ArrayLike | None = None, **options: Any) -> Curve: ...
@overload
def simulate(
    decoder: Sequence[Decoder], ebn0_db: ArrayLike | None = None, **options: Any
) -> list[Curve]: ...
def simulate(  # type: ignore[misc]
    decoder: Decoder | Sequence[Decoder],
    ebn0_db: ArrayLike | None = None,
    *,
    esn0_db: ArrayLike | None = None,
    modulation: str = "bpsk",
    fading: bool = False,
    channels: Channel | Iterable[Channel] | None = None,
    frame_errors: int | None = 100,
    max_frames: int | None = 10**7,
    max_seconds: float | None = None,
    seed: int | None = 0,
    messages: str = "random",
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    progress: bool | None = None,
) -> Curve | list[Curve]:
    """Measure a decoder's error rates, on all cores. A list of decoders gives a list of curves.

    On one instruction set the seed fixes the counts, whatever the threads, executor or
    interruptions, unless ``max_seconds`` ends a point. Under one seed, all decoders of a code see
    the same messages and noise.

    Args:
        ebn0_db: Eb/N0 of each point, at the rate k / n. Give this, ``esn0_db`` or ``channels``.
        esn0_db: Es/N0 of each point.
        modulation: "bpsk", "qpsk", "16qam", "64qam" or "256qam".
        fading: ``Rayleigh`` in place of ``AWGN``.
        channels: a ``Channel`` for each point.
        frame_errors, max_frames, max_seconds: a point ends at the first of these. None lifts one.
        seed: None draws a new one, which the curve records.
        messages: "random", or "zeros" where that leaves the rates unchanged.
        executor: a ``concurrent.futures.Executor`` or Dask ``Client`` to do the work.
        checkpoint: a JSON file that is kept up to date, and from which the run resumes. Limits may
            change, and points and decoders may be added; anything else is refused.
        progress: show a bar. By default it shows in terminals and notebooks.

    On Ctrl-C, the ``KeyboardInterrupt`` has the curves so far in its attribute ``curves``.

    >>> from pybp import ldpc
    >>> decoder = ldpc.Decoder(ldpc.codes.wimax(576, "1/2"))
    >>> curve = simulate(decoder, ebn0_db=[1, 2], frame_errors=20)
    >>> curve[1].frame_errors, curve[0].fer > 0.1 > curve[1].fer
    (20, True)
    """
    decoders = _decoders(decoder)
    chosen = _channels(ebn0_db, esn0_db, modulation, fading, channels)
    if not 0 < (points := len(decoders) * len(chosen)) <= MAX_POINTS:
        raise ValueError(f"a simulation must have from 1 to {MAX_POINTS:,} points; got {points:,}")
    if _checks.choice("messages", messages, ("random", "zeros")) == "zeros":
        _check_symmetry(decoders, chosen)
    if seed is None and checkpoint is not None:
        raise ValueError("a checkpoint resumes only under the same seed; got seed=None")
    settings = _scheduling.Settings(
        checked_seed(seed),
        messages == "random",
        None if frame_errors is None else _checks.integer("frame_errors", frame_errors, 1),
        _MAX_FRAMES if max_frames is None else _checks.integer("max_frames", max_frames, 1),
        math.inf if max_seconds is None else _checks.real("max_seconds", max_seconds, 0),
    )
    run = _scheduling.run_here if executor is None else _dispatcher(executor).run
    plan = [_empty_curve(each, chosen, settings.seed, messages) for each in decoders]
    state = Checkpoint(plan, checkpoint)
    try:
        with Progress(progress, points, "point") as bar:
            for done, (index, channel) in enumerate(product(range(len(plan)), chosen)):
                curve = plan[index]
                steps = run(decoders[index], state.point(curve, channel), settings)
                with contextlib.closing(steps):
                    for point in steps:
                        state.update(curve, point)
                        note = f"{channel}: {point.frame_errors} errors in {point.frames} frames"
                        bar.update(done + settings.is_finished(point), note)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["curves"] = state.curves()
        raise
    finally:
        state.save()
    return state.curves()[0] if isinstance(decoder, Decoder) else state.curves()


def _listed(name: str, given: object, kind: type) -> list[Any]:
    items = list(islice(given, MAX_POINTS + 1)) if isinstance(given, Iterable) else [given]
    for item in items:
        if not isinstance(item, kind):
            raise TypeError(
                f"{name} must be an ldpc.{kind.__name__} or a list of them; got {item!r:.100}"
            )
    return items


def _decoders(given: object) -> list[Decoder]:
    decoders: list[Decoder] = _listed("decoder", given, Decoder)
    if any(decoder.code.k == 0 for decoder in decoders):
        raise ValueError("the code has k = 0, so there is no message to send")
    return decoders


def _channels(
    ebn0_db: object, esn0_db: object, modulation: str, fading: bool, channels: object
) -> list[Channel]:
    if sum(given is not None for given in (ebn0_db, esn0_db, channels)) != 1:
        raise TypeError("give exactly one of ebn0_db, esn0_db and channels")
    if channels is not None:
        if fading or modulation != "bpsk":
            raise TypeError("modulation and fading apply only to points given as Eb/N0 or Es/N0")
        return _listed("channels", channels, Channel)
    if fading not in (True, False):
        raise TypeError(f"fading must be True or False; got {fading!r}")
    name, given = ("esn0_db", esn0_db) if ebn0_db is None else ("ebn0_db", ebn0_db)
    if isinstance(given, np.ndarray | str) or not isinstance(given, Iterable):
        given = np.atleast_1d(np.asarray(given))[: MAX_POINTS + 1].tolist()
    levels = _listed(name, given, object)
    if any(isinstance(level, Channel) for level in levels):
        raise TypeError(f"{name} takes numbers; give channels as channels=[...]")
    kind = Rayleigh if fading else AWGN
    return [kind(**{name: level}, modulation=modulation) for level in levels]


def _check_symmetry(decoders: list[Decoder], channels: list[Channel]) -> None:
    """An LLR of exactly 0 decides for bit 0, and QAM protects some words better than others."""
    if any(decoder.precision == "int8" for decoder in decoders) or not all(
        isinstance(channel, ModulatedChannel) and channel.bits_per_symbol <= 2
        for channel in channels
    ):
        raise ValueError(
            "messages='zeros' gives true rates only with BPSK or QPSK and a floating-point decoder;"
            " use messages='random'"
        )


def _dispatcher(executor: Any) -> _scheduling.Dispatcher:
    if hasattr(executor, "get_executor"):
        # A Dask client. `pure` would have it hash every task's arguments.
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client; got {executor!r}"
        )
    return _scheduling.Dispatcher(executor)


def _empty_curve(decoder: Decoder, channels: list[Channel], seed: int, messages: str) -> Curve:
    code = decoder.code
    points = tuple(Point(channel, code.n, code.k) for channel in channels)
    name = code.name or f"({code.n}, {code.k}) code"
    return Curve(points, decoder.label, name, decoder.fingerprint, seed, messages)
