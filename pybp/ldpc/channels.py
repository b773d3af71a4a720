"""Channels, which turn the bits sent into LLRs, alone or in a simulation."""

import abc
import hashlib
import math
import secrets
import struct
from dataclasses import KW_ONLY, astuple, dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybp import _backend, _checks

MODULATIONS = {"bpsk": 1, "qpsk": 2, "16qam": 4, "64qam": 6, "256qam": 8}
MAX_DECIBELS = 100


class Record(NamedTuple):
    """The fields of ``Channel`` in csrc/core/channel.hpp, in the extension's order."""

    kind: str
    key: tuple[int, ...]
    bits_per_symbol: int = 1
    sigma: float = 1.0
    last_hit: int = -1
    magnitude: float = 0.0


def checked_seed(seed: int | None) -> int:
    """The seed as an int; for None, a new one that any JSON reader keeps exact."""
    return secrets.randbits(53) if seed is None else _checks.integer("seed", seed, 0, 2**128 - 1)


def noise_key(name: str) -> tuple[int, ...]:
    """The generator's key for the noise of this name."""
    return struct.unpack_from("<4I", hashlib.sha256(name.encode()).digest())


def _setting(name: str, value: object, low: float, high: float) -> float:
    # 0.1 * 3 and 0.3 are the same point, with the same noise.
    return float(f"{_checks.real(name, value, low, high):.12g}")


@dataclass(frozen=True)
class Channel(abc.ABC):
    """What ``AWGN``, ``Rayleigh``, ``BSC`` and ``BEC`` share. A channel never changes."""

    kind: ClassVar[str]

    def transmit(
        self, words: ArrayLike, *, rate: float | None = None, seed: int | None = None
    ) -> NDArray[np.float32]:
        """The LLRs (..., n) received for bits (..., n). Positive means 0.

        A channel given by Eb/N0 needs ``rate``: ``code.rate``, or 1 without a code. Each call draws
        new noise unless ``seed`` is given; row i then gets the noise of a simulation's frame i.

        >>> BEC(0).transmit([0, 1, 1])
        array([ inf, -inf, -inf], dtype=float32)
        """
        given = np.asarray(words)
        if given.dtype.kind not in "buif" or given.ndim == 0:
            raise TypeError(
                f"words must be an array (..., n) of 0 and 1; got {given.dtype} {given.shape}"
            )
        if given.size and (given.dtype.kind != "u" or given.max() > 1):
            wrong = (given != 0) & (given != 1)
            if wrong.any():
                at = np.argwhere(wrong)[0].tolist()
                raise ValueError(f"words must hold only 0 and 1; got {given[tuple(at)]} at {at}")
        record = self._record(rate, checked_seed(seed))
        llr = np.empty(given.shape, np.float32)
        if llr.size:
            rows = np.ascontiguousarray(given, np.uint8).reshape(-1, given.shape[-1])
            _backend.kernels.transmit(record, rows, llr.reshape(rows.shape), 0)
        return llr

    @property
    def family(self) -> str:
        """What the points of one curve have in common, such as "AWGN 16QAM"."""
        return type(self).__name__

    @abc.abstractmethod
    def uncoded_ber(self) -> float:
        """The bit error rate without a code, in closed form."""

    @abc.abstractmethod
    def _record(self, rate: float | None, seed: int) -> Record: ...

    def _key(self, seed: int) -> tuple[int, ...]:
        """Each channel has noise of its own, so the points of a curve are independent."""
        return noise_key(repr((seed, self.kind, *astuple(self))))


@dataclass(frozen=True)
class ModulatedChannel(Channel):
    """Symbols of mean energy Es in Gaussian noise of variance N0 / 2 on each axis."""

    ebn0_db: float | None = None
    _: KW_ONLY
    esn0_db: float | None = None
    modulation: str = "bpsk"

    def __post_init__(self) -> None:
        if (self.ebn0_db is None) == (self.esn0_db is None):
            raise TypeError("give either ebn0_db (per message bit) or esn0_db (per symbol)")
        name = "esn0_db" if self.ebn0_db is None else "ebn0_db"
        decibels = _setting(name, getattr(self, name), -MAX_DECIBELS, MAX_DECIBELS)
        object.__setattr__(self, name, round(decibels, 10) + 0.0)
        modulation = str(_checks.choice("modulation", self.modulation, MODULATIONS))
        object.__setattr__(self, "modulation", modulation)

    @property
    def bits_per_symbol(self) -> int:
        """1 for BPSK, up to 8 for 256-QAM."""
        return MODULATIONS[self.modulation]

    @property
    def family(self) -> str:
        """The kind of channel and the modulation."""
        return f"{super().family} {self.modulation.upper()}"

    def decibels(self, rate: float) -> tuple[float, float]:
        """Eb/N0 and Es/N0 at a code rate, from Es = rate · bits_per_symbol · Eb."""
        step = 10 * math.log10(_checks.real("rate", rate, 1e-9, 1e9) * self.bits_per_symbol)
        if self.ebn0_db is not None:
            return self.ebn0_db, self.ebn0_db + step
        assert self.esn0_db is not None
        return self.esn0_db - step, self.esn0_db

    def uncoded_ber(self) -> float:
        """The bit error rate of nearest-point decisions (Cho and Yoon, 2002), at rate 1."""
        depth, sigma = self._depth, self._sigma(1)
        total = 0.0
        for bit in range(depth):
            for i in range(2**depth - 2 ** (depth - 1 - bit)):
                position = i * 2**bit / 2**depth
                weight = (-1) ** math.floor(position) * (2**bit - math.floor(position + 0.5))
                total += weight * self._crossing((2 * i + 1) / sigma)
        return float(total / (depth * 2 ** (depth - 1)))

    @abc.abstractmethod
    def _crossing(self, distance: float) -> float:
        """The chance that noise carries an axis past a boundary this many σ away."""

    @property
    def _depth(self) -> int:
        """The bits on each axis."""
        return max(1, self.bits_per_symbol // 2)

    def _sigma(self, rate: float) -> float:
        """The noise on an axis whose levels are ±1, ±3, ..."""
        energy = min(self.bits_per_symbol, 2) * (4**self._depth - 1) / 3
        return math.sqrt(energy / 2 / 10 ** (self.decibels(rate)[1] / 10))

    def _record(self, rate: float | None, seed: int) -> Record:
        if rate is None and self.ebn0_db is not None:
            raise TypeError("Eb/N0 needs the code's rate: give rate=code.rate, or 1 if uncoded")
        sigma = self._sigma(1 if rate is None else rate)
        return Record(self.kind, self._key(seed), self.bits_per_symbol, sigma)

    def __str__(self) -> str:
        level = f"Es/N0 {self.esn0_db:g}" if self.ebn0_db is None else f"Eb/N0 {self.ebn0_db:g}"
        return f"{self.family} {level} dB"

    def __repr__(self) -> str:
        level = f"esn0_db={self.esn0_db}" if self.ebn0_db is None else f"ebn0_db={self.ebn0_db}"
        return f"{type(self).__name__}({level}, modulation={self.modulation!r})"


class AWGN(ModulatedChannel):
    """Additive white Gaussian noise: y = x + w, and LLR = log Σ₀ p(y | x) − log Σ₁ p(y | x).

    Give ``ebn0_db``, per message bit, or ``esn0_db``, per symbol. ``modulation`` is "bpsk", "qpsk",
    "16qam", "64qam" or "256qam", with the Gray mapping of 3GPP TS 38.211, section 5.1.

    >>> llr = AWGN(ebn0_db=4).transmit(np.zeros(10**6), rate=1, seed=0)
    >>> print(f"{(llr < 0).mean():.2f} {AWGN(ebn0_db=4).uncoded_ber():.2f}")
    0.01 0.01
    """

    kind = "awgn"

    def _crossing(self, distance: float) -> float:
        return math.erfc(distance / math.sqrt(2)) / 2


class Rayleigh(ModulatedChannel):
    """Flat fading: y = h x + w, with a new h ~ CN(0, 1) for each symbol, known to the receiver.

    The arguments are those of ``AWGN``, and give the mean signal-to-noise ratio.

    >>> round(Rayleigh(ebn0_db=10).uncoded_ber(), 4)
    0.0233
    """

    kind = "rayleigh"

    def _crossing(self, distance: float) -> float:
        # (1 − √(1 − rest)) / 2, without the cancellation.
        rest = 2 / (2 + distance**2)
        return rest / (1 + math.sqrt(1 - rest)) / 2


@dataclass(frozen=True)
class BinaryChannel(Channel):
    """Each bit is hit with probability p, which is rounded to a multiple of 2⁻³¹."""

    p: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", _setting("p", self.p, 0, 1) + 0.0)

    @abc.abstractmethod
    def _magnitude(self) -> float:
        """The LLR of a received 0."""

    def _record(self, rate: float | None, seed: int) -> Record:
        last_hit = round(self.p * 2**31) - 1
        return Record(self.kind, self._key(seed), last_hit=last_hit, magnitude=self._magnitude())

    def __str__(self) -> str:
        return f"{self.family} {self.p:g}"


class BSC(BinaryChannel):
    """The binary symmetric channel: a bit flips with probability p, and LLR = ±log((1 − p) / p).

    >>> abs(BSC(0.1).transmit([0, 1])).round(1)
    array([2.2, 2.2], dtype=float32)
    """

    kind = "bsc"

    def uncoded_ber(self) -> float:
        """min(p, 1 − p), as the receiver knows p."""
        return min(self.p, 1 - self.p)

    def _magnitude(self) -> float:
        with np.errstate(divide="ignore"):
            return float(np.log(1 - self.p) - np.log(self.p))


class BEC(BinaryChannel):
    """The binary erasure channel: LLR = 0 with probability p, else ±∞.

    >>> BEC(1).transmit([0, 1])
    array([0., 0.], dtype=float32)
    """

    kind = "bec"

    def uncoded_ber(self) -> float:
        """p / 2, as an erased bit is guessed."""
        return self.p / 2

    def _magnitude(self) -> float:
        return math.inf


KINDS: dict[str, type[Channel]] = {each.kind: each for each in (AWGN, Rayleigh, BSC, BEC)}
