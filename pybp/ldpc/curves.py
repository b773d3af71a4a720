"""The results of a simulation: a curve of points, with their rates and intervals."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from pybp._files import PathLike
from pybp.ldpc.channels import BinaryChannel, Channel, ModulatedChannel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The fields of a Point that add up over frames.
COUNTS = (
    "frames",
    "frame_errors",
    "bit_errors",
    "undetected_errors",
    "iterations",
    "squared_bit_errors",
)
_HEADINGS = ("FER", "95% interval", "BER", "frames", "errors", "undetected", "iterations", "Mbit/s")


@dataclass(frozen=True)
class Point:
    """The counts for one channel. Points are equal if all but their times are.

    A frame error is a wrong message, and bit errors are wrong message bits. An undetected error is
    a frame error whose word satisfies every check. ``iterations`` and ``squared_bit_errors`` are
    sums over the frames.

    >>> from pybp.ldpc import BSC
    >>> point = Point(BSC(0.01), n=7, k=4, frames=1000)
    >>> point.fer, round(point.fer_interval[1], 4)
    (0.0, 0.0037)
    """

    channel: Channel
    n: int
    k: int
    frames: int = 0
    frame_errors: int = 0
    bit_errors: int = 0
    undetected_errors: int = 0
    iterations: int = 0
    squared_bit_errors: int = 0
    seconds: float = field(default=0.0, compare=False)

    @property
    def fer(self) -> float:
        """The frame error rate."""
        return self.frame_errors / self.frames

    @property
    def ber(self) -> float:
        """The error rate of the message bits."""
        return self.bit_errors / (self.frames * self.k)

    @property
    def fer_interval(self) -> tuple[float, float]:
        """Clopper and Pearson's 95% interval. With no errors, it runs from 0 to 3.7 / frames."""
        return _clopper_pearson(self.fer, self.frames)

    @property
    def ber_interval(self) -> tuple[float, float]:
        """A 95% interval that allows for errors coming in bursts (Korn and Graubard, 1998).

        It is Clopper and Pearson's, for as many independent bits as would give the variance that
        is seen between frames. With no errors, it is ``fer_interval``.
        """
        bits, errors = self.frames * self.k, self.bit_errors
        spread = self.frames * self.squared_bit_errors - errors**2
        independent = self.frames * errors * (bits - errors) / spread if spread else self.frames
        return _clopper_pearson(self.ber, min(independent, bits))

    @property
    def mean_iterations(self) -> float:
        """The decoder's iterations for each frame."""
        return self.iterations / self.frames

    @property
    def throughput(self) -> float:
        """Coded bits per second of wall time."""
        return self.frames * self.n / max(self.seconds, 1e-9)

    @property
    def ebn0_db(self) -> float | None:
        """Eb/N0 at the rate k / n; None for a binary channel."""
        return self._decibels()[0]

    @property
    def esn0_db(self) -> float | None:
        """Es/N0; None for a binary channel."""
        return self._decibels()[1]

    def as_dict(self) -> dict[str, Any]:
        """The channel, the counts and the rates, as in a row of a CSV file."""
        channel = self.channel
        row = {
            "channel": channel.kind,
            "modulation": channel.modulation if isinstance(channel, ModulatedChannel) else None,
            "ebn0_db": self.ebn0_db,
            "esn0_db": self.esn0_db,
            "p": channel.p if isinstance(channel, BinaryChannel) else None,
        }
        for rate, (low, high) in ("fer", self.fer_interval), ("ber", self.ber_interval):
            row |= {rate: getattr(self, rate), f"{rate}_low": low, f"{rate}_high": high}
        names = (*COUNTS, "mean_iterations", "seconds", "throughput", "n", "k")
        return row | {name: getattr(self, name) for name in names}

    def _decibels(self) -> tuple[float, float] | tuple[None, None]:
        if isinstance(self.channel, ModulatedChannel):
            return self.channel.decibels(self.k / self.n)
        return None, None


def _clopper_pearson(rate: float, trials: float) -> tuple[float, float]:
    from scipy.special import betaincinv

    hits, misses = rate * trials, (1 - rate) * trials
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1
    return float(low), float(high)


@dataclass(frozen=True, repr=False)
class Curve(Sequence[Point]):
    """One decoder's points, in the order asked for. It prints as a table.

    ``label`` names the decoder and ``code`` its code. ``fingerprint`` is the decoder's, and with
    ``seed`` and ``messages`` it fixes the counts.
    """

    points: tuple[Point, ...]
    label: str = ""
    code: str = ""
    fingerprint: str = ""
    seed: int = 0
    messages: str = "random"

    @property
    def fer(self) -> NDArray[np.float64]:
        """Each point's frame error rate."""
        return np.array([point.fer for point in self], float)

    @property
    def ber(self) -> NDArray[np.float64]:
        """Each point's bit error rate."""
        return np.array([point.ber for point in self], float)

    @property
    def ebn0_db(self) -> NDArray[np.float64]:
        """Each point's Eb/N0; NaN for a binary channel."""
        return np.array([point.ebn0_db for point in self], float)

    def rows(self) -> list[dict[str, Any]]:
        """A flat dictionary for each point, as ``pandas.DataFrame`` takes them."""
        names = {"code": self.code, "decoder": self.label}
        return [names | point.as_dict() | {"seed": self.seed} for point in self]

    def write(self, path: PathLike, format: str | None = None) -> None:
        """Save as CSV or JSON; see ``write_curves``."""
        from pybp.ldpc.curve_files import write_curves

        write_curves(self, path, format)

    def plot(self, path: PathLike | None = None, **options: Any) -> "Figure":
        """Draw the curve; see ``plot``."""
        from pybp.ldpc.plotting import plot

        return plot(self, path, **options)

    @overload
    def __getitem__(self, index: int) -> Point: ...
    @overload
    def __getitem__(self, index: slice) -> "Curve": ...
    def __getitem__(self, index: int | slice) -> "Point | Curve":
        if isinstance(index, slice):
            return replace(self, points=self.points[index])
        return self.points[index]

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        families = {point.channel.family for point in self}
        shared = families.pop() if len(families) == 1 else ""
        table = [
            [shared or "channel", *_HEADINGS],
            *([str(point.channel).removeprefix(f"{shared} "), *_cells(point)] for point in self),
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in table
        ]
        return "\n".join([": ".join(filter(None, [self.code, self.label])), *lines])


def _cells(point: Point) -> list[str]:
    low, high = point.fer_interval
    counts = (point.frames, point.frame_errors, point.undetected_errors)
    return [
        f"{point.fer:.2e}" if point.frame_errors else f"<{high:.1e}",
        f"{low:.1e} {high:.1e}",
        f"{point.ber:.2e}" if point.frame_errors else f"<{high:.1e}",
        *map(str, counts),
        f"{point.mean_iterations:.1f}",
        f"{point.throughput / 1e6:.1f}",
    ]


def as_curves(given: Curve | Iterable[Curve]) -> list[Curve]:
    """One curve or several, as a list."""
    curves = [given] if isinstance(given, Curve) or not isinstance(given, Iterable) else list(given)
    for curve in curves:
        if not isinstance(curve, Curve):
            raise TypeError(f"expected a Curve or a list of them; got {type(curve).__name__}")
    return curves
