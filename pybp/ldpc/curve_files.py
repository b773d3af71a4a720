"""Curves as CSV, and as the versioned JSON that is also a simulation's checkpoint."""

import csv
import io
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pybp import _checks
from pybp._files import PathLike, replace_atomically
from pybp.ldpc._matrix import MAX_SIDE
from pybp.ldpc.channels import KINDS
from pybp.ldpc.curves import COUNTS, Curve, Point, as_curves

FORMAT = "pybp curves"
VERSION = 1
MAX_BYTES = 2**25
_NAMES = ("label", "code", "fingerprint", "messages")


def write_curves(
    curves: Curve | Iterable[Curve], path: PathLike, format: str | None = None
) -> None:
    """Save curves as "csv" or "json", which the suffix names unless ``format`` does.

    CSV has a row for each point, with the columns of ``Curve.rows``. JSON holds everything, and
    ``read_curves`` reads it back. A failure leaves an earlier file whole.
    """
    render = {"csv": _as_csv, "json": _as_json}[curve_format(path, format)]
    text = render(as_curves(curves))
    with replace_atomically(path) as file:
        file.write(text.encode(errors="replace"))


def curve_format(path: PathLike, format: str | None = None) -> str:
    """The format in which ``write_curves`` would save."""
    if format is None:
        return _checks.suffix(path, (".csv", ".json"))[1:]
    return _checks.choice("format", format, ("csv", "json"))


def _as_csv(curves: list[Curve]) -> str:
    rows = [row for curve in curves for row in curve.rows()]
    text = io.StringIO()
    csv.writer(text).writerows([*rows[:1], *(map(_inert, row.values()) for row in rows)])
    return text.getvalue()


def _inert(cell: object) -> object:
    """The cell, marked as text if a spreadsheet would take it for a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _as_json(curves: list[Curve]) -> str:
    stored = [
        {name: getattr(curve, name) for name in (*_NAMES, "seed")}
        | {"points": [point.as_dict() | {"settings": vars(point.channel)} for point in curve]}
        for curve in curves
    ]
    return json.dumps({"format": FORMAT, "version": VERSION, "curves": stored}, indent=1) + "\n"


def read_curves(path: PathLike) -> list[Curve]:
    """The curves of a JSON file from ``write_curves``, or of a checkpoint, even one in use."""
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
        if b"frame_errors," in data[:1000].partition(b"\n")[0]:
            raise ValueError(
                "CSV is written for other tools; save the curves as .json to read them"
            )
        stored = json.loads(data)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        if _checks.integer("version", stored["version"], 1) > VERSION:
            raise ValueError(f"its version, {stored['version']}, needs a later release of pybp")
        return [_curve(curve) for curve in stored["curves"]]
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(
            f"{os.fspath(path)} is not a sound JSON file of curves: {cause:.300}"
        ) from None


def _curve(stored: dict[str, Any]) -> Curve:
    names = {name: stored[name] for name in _NAMES}
    for name, value in names.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} must be text; got {value!r}")
    seed = _checks.integer("seed", stored["seed"], 0, 2**128 - 1)
    return Curve(tuple(map(_point, stored["points"])), seed=seed, **names)


def _point(stored: dict[str, Any]) -> Point:
    point = Point(
        KINDS[_checks.choice("channel", stored["channel"], KINDS)](**stored["settings"]),
        seconds=_checks.real("seconds", stored["seconds"], 0),
        **{name: _checks.integer(name, stored[name], 1, MAX_SIDE) for name in ("n", "k")},
        **{name: _checks.integer(name, stored[name], 0, 2**128) for name in COUNTS},
    )
    frames, errors, bits = point.frames, point.frame_errors, point.bit_errors
    if not (
        point.undetected_errors <= errors <= frames
        and 0 < frames < 2**63
        and errors <= bits <= errors * point.k
        and bits**2 <= errors * point.squared_bit_errors <= errors * bits * point.k
    ):
        raise ValueError(f"the counts for {point.channel} contradict each other")
    return point
