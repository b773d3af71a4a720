"""Draws curves with matplotlib."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from pybp import _checks, _pictures
from pybp._files import PathLike
from pybp.ldpc.channels import MAX_DECIBELS, BinaryChannel, Channel, ModulatedChannel
from pybp.ldpc.curves import Curve, Point, as_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RATES = {"ber": "Bit error rate", "fer": "Frame error rate"}
_AXES = {"ebn0_db": "$E_b/N_0$ (dB)", "esn0_db": "$E_s/N_0$ (dB)", "p": "Channel probability $p$"}
_MARKERS = "os^DPX*"

# What a legend shows: lines and their labels.
_Entries = list[tuple[Any, str]]


class _Line(NamedTuple):
    label: str
    points: list[Point]


def plot(
    curves: Curve | Iterable[Curve],
    path: PathLike | None = None,
    *,
    rate: str = "both",
    labels: Iterable[str] | None = None,
    title: str | None = None,
    uncoded: bool = True,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw error rates on a log axis, with 95% intervals, and return the matplotlib figure.

    A point with no errors shows as a hollow triangle at its upper bound.

    Args:
        path: a picture to save, such as "curves.png". Without it, the figure belongs to pyplot.
        rate: "ber", "fer", or "both" side by side.
        labels: one for each curve, in place of its own.
        title: by default what the curves have in common.
        uncoded: draw the bit error rate without a code.
        ax: axes to draw one rate into.
    """
    chosen = as_curves(curves)
    rates = [*_RATES] if _checks.choice("rate", rate, (*_RATES, "both")) == "both" else [rate]
    if ax is not None and len(rates) > 1:
        raise ValueError("one pair of axes shows one rate: give rate='ber' or rate='fer' with ax")
    if path is not None:
        _pictures.picture_format(path)
    common, names = _names(chosen, shorten=title is None and labels is None)
    lines = _lines(chosen, names, labels)
    x_name = _x_name([point.channel for line in lines for point in line.points])

    panels = [ax] if ax is not None else _new_panels(len(rates), len(lines), path is None)
    entries, *_ = [
        _draw(panel, lines, x_name, name, uncoded and name == "ber")
        for panel, name in zip(panels, rates, strict=True)
    ]
    figure: Any = panels[0].figure
    if ax is None:
        _add_legend(figure, entries, loc="outside lower center", ncols=len(panels), frameon=False)
    else:
        _add_legend(ax, entries)
    title = common if title is None else title
    (figure.suptitle if len(panels) > 1 else panels[0].set_title)(title, parse_math=False)
    if path is not None:
        _pictures.save(figure, path)
    return cast("Figure", figure)


def _new_panels(count: int, lines: int, in_pyplot: bool) -> list["Axes"]:
    # The legend lies below the panels, in a column for each.
    size = 2 + 4.5 * count, 4.5 + 0.2 * (lines // count + 1)
    if in_pyplot:
        pyplot = _pictures.matplotlib("pyplot")
        from pybp.ldpc._figure import ShownOnce

        figure = pyplot.figure(figsize=size, layout="constrained", FigureClass=ShownOnce)
    else:
        figure = _pictures.matplotlib("figure").Figure(size, layout="constrained")
    return list(figure.subplots(1, count, squeeze=False)[0])


def _names(curves: list[Curve], shorten: bool) -> tuple[str, list[str]]:
    """A title, and a name for each curve. Settings that all share may move to the title."""
    codes = {curve.code for curve in curves}
    parts = [curve.label.split(", ") for curve in curves]
    later = parts[0][1:] if shorten and parts else []
    shared = [part for part in later if all(part in others[1:] for others in parts)]
    names = [", ".join(part for part in each if part not in shared) for each in parts]
    if len(codes) == 1:
        return ", ".join([*codes, *shared]), names
    return ", ".join(shared), [f"{c.code}: {name}" for c, name in zip(curves, names, strict=True)]


def _lines(curves: list[Curve], names: list[str], labels: Iterable[str] | None) -> list[_Line]:
    """A line for each curve and kind of channel, named by what sets it apart."""
    several_kinds = len({point.channel.family for curve in curves for point in curve}) > 1
    if labels is not None:
        names = [labels] if isinstance(labels, str) else [*map(str, labels)]
        if len(names) != len(curves):
            raise ValueError(f"expected {len(curves)} labels, one for each curve; got {len(names)}")
    lines = []
    for curve, name in zip(curves, names, strict=True):
        families = dict.fromkeys(point.channel.family for point in curve)
        for family in families:
            say_family = len(families) > 1 or (several_kinds and labels is None)
            points = [point for point in curve if point.channel.family == family]
            lines.append(_Line(f"{name}, {family}" if say_family else name, points))
    if not lines:
        raise ValueError("there are no points to plot")
    return lines


def _x_name(channels: list[Channel]) -> str:
    modulated = [channel for channel in channels if isinstance(channel, ModulatedChannel)]
    if not modulated:
        return "p"
    if len(modulated) < len(channels):
        raise ValueError("binary channels and channels in dB cannot share an axis; plot them apart")
    return "esn0_db" if all(channel.ebn0_db is None for channel in modulated) else "ebn0_db"


def _x(point: Point, name: str) -> float:
    return float(
        getattr(point.channel if isinstance(point.channel, BinaryChannel) else point, name)
    )


def _draw(ax: "Axes", lines: list[_Line], x_name: str, rate: str, uncoded: bool) -> _Entries:
    ax.set(yscale="log", xlabel=_AXES[x_name], ylabel=_RATES[rate])
    ax.grid(True, "major", color="0.85")
    ax.grid(True, "minor", color="0.95")
    entries = []
    for index, (label, points) in enumerate(lines):
        x, y, low, high = np.array(
            sorted(
                (_x(p, x_name), getattr(p, rate), *getattr(p, f"{rate}_interval")) for p in points
            )
        ).T
        seen = y > 0
        marker = _MARKERS[index % len(_MARKERS)]
        (line,) = ax.plot(x[seen], y[seen], marker=marker, markersize=4, linewidth=1.3)
        color = line.get_color()
        ax.vlines(x[seen], low[seen], high[seen], color=color, linewidth=1)
        if not seen.all():
            ax.plot(x[~seen], high[~seen], "v", color=color, markerfacecolor="none")
        entries.append((line, label))
    if uncoded:
        entries += _draw_uncoded(ax, [point for line in lines for point in line.points], x_name)
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.3))
    return entries


def _add_legend(owner: Any, entries: _Entries, **options: Any) -> None:
    # The labels go in afterwards, as matplotlib would hide "_name" and typeset "$name$".
    lines, labels = zip(*entries, strict=True)
    box = owner.legend(lines, ["."] * len(lines), fontsize="small", **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def _draw_uncoded(ax: "Axes", points: list[Point], x_name: str) -> _Entries:
    places = [_x(point, x_name) for point in points]
    x = np.linspace(min(places), max(places), 100)
    families = {point.channel.family: point.channel for point in points}
    # An uncoded curve can fall through hundreds of decades, which would flatten the others.
    floor = ax.get_ylim()[0] / 10
    entries = []
    for (family, channel), style in zip(families.items(), cycle(["--", ":", "-."])):
        unset: dict[str, Any] = {} if x_name == "p" else {"ebn0_db": None, "esn0_db": None}
        levels = x.clip(-MAX_DECIBELS, MAX_DECIBELS)
        y = np.array([replace(channel, **unset | {x_name: at}).uncoded_ber() for at in levels])
        (line,) = ax.plot(x[y >= floor], y[y >= floor], style, color="0.35", linewidth=1)
        entries.append((line, f"uncoded {family}"))
    return entries
