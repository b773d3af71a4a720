"""Holds a simulation's points so far, and keeps a file of them up to date."""

import dataclasses
import os
import time
from pathlib import Path

from pybp._files import PathLike
from pybp.ldpc.channels import Channel
from pybp.ldpc.curve_files import read_curves, write_curves
from pybp.ldpc.curves import Curve, Point

_SECONDS_BETWEEN_SAVES = 1.0


class Checkpoint:
    """Starts from ``plan``, curves whose points have no frames, or from the file at ``path``."""

    def __init__(self, plan: list[Curve], path: PathLike | None) -> None:
        self._plan = plan
        self._path = path
        self._next_save = 0.0
        self._is_saved = False
        self._points: dict[tuple[str, Channel], Point] = {
            (curve.fingerprint, point.channel): point for curve in plan for point in curve
        }
        if path is not None and Path(path).exists() and Path(path).stat().st_size:
            for curve in read_curves(path):
                if difference := self._difference(curve):
                    raise ValueError(
                        f"the checkpoint {os.fspath(path)} is from other settings: {difference}."
                        " It is left as it was; name another file to start anew"
                    )
                self._points |= {(curve.fingerprint, point.channel): point for point in curve}
        # A path that cannot be written must show before the work, not after.
        self.save()

    def point(self, curve: Curve, channel: Channel) -> Point:
        """The counts so far."""
        return self._points[curve.fingerprint, channel]

    def update(self, curve: Curve, point: Point) -> None:
        """Take newer counts, and save if that is due."""
        self._is_saved = False
        self._points[curve.fingerprint, point.channel] = point
        if time.monotonic() >= self._next_save:
            self.save()

    def curves(self) -> list[Curve]:
        """The curves, with the points that have begun."""
        curves = []
        for curve in self._plan:
            points = (self.point(curve, planned.channel) for planned in curve)
            curves.append(dataclasses.replace(curve, points=tuple(p for p in points if p.frames)))
        return curves

    def save(self) -> None:
        """Replace the file, if there is one and it is out of date."""
        if self._is_saved:
            return
        start = time.monotonic()
        if self._path is not None:
            write_curves(self.curves(), self._path, "json")
        self._is_saved = True
        # A slow disk gets 5% of the time at most.
        self._next_save = start + max(_SECONDS_BETWEEN_SAVES, 20 * (time.monotonic() - start))

    def _difference(self, stored: Curve) -> str:
        """Why the plan cannot go on from a stored curve without losing or mixing counts."""
        if all(curve.fingerprint != stored.fingerprint for curve in self._plan):
            return f"its code or decoder ({stored.code!r:.100}, {stored.label!r:.100}) differs"
        for name in ("seed", "messages"):
            if (old := getattr(stored, name)) != (new := getattr(self._plan[0], name)):
                return f"it has {name}={old!r:.100}, not {new!r}"
        for point in stored:
            planned = self._points.get((stored.fingerprint, point.channel))
            if planned is None:
                return f"it has a point at {point.channel}, which this run lacks"
            if (point.n, point.k) != (planned.n, planned.k):
                return f"its code is ({point.n}, {point.k}), not ({planned.n}, {planned.k})"
        return ""
