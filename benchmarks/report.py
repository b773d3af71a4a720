"""Writes measurements into docs/performance.md, between its marker comments, and draws them."""

import importlib.metadata
import platform
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import pybp
from benchmarks.comparison import Outcome, figure
from benchmarks.everywhere import NO_SLOWER
from benchmarks.footprint import Cost
from pybp import _config

DOCS = Path(__file__).resolve().parents[1] / "docs"
PACKAGES = ["numpy", "jax", "torch", "scikit-learn", "ldpc", "sionna-no-rt"]
COLOURS = {"met": "#3b7dbf", "MISS": "#d1495b", "unjudged": "#999999"}


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    cells = [header, ["---"] * len(header), *lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells).replace("MISS", "**MISS**")


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    fields = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", text, re.MULTILINE))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def _setup(limits: str) -> str:
    installed = {package.name: package.version for package in importlib.metadata.distributions()}
    versions = ", ".join(f"{name} {installed.get(name, 'missing')}" for name in PACKAGES)
    return (
        f"- Command: `{shlex.join(['python', '-m', 'benchmarks', *sys.argv[1:]])}`\n"
        f"- Hardware: {_processor()}, {_config.current.isa}, {platform.system()}\n"
        f"- Limits of one core: {limits}\n"
        f"- Versions: pybp {pybp.__version__}, Python {platform.python_version()}, {versions}"
    )


def _peer_line(outcome: Outcome) -> list[str]:
    row, peer = outcome.row, outcome.fastest_peer
    peers = [f"{peer}: {figure(outcome.peers[peer])}"] if peer else []
    return [
        row.name,
        row.work,
        f"{figure(outcome.speed)} {row.unit}",
        ", ".join(peers + [f"{name} missing" for name in outcome.missing]),
        f"{outcome.ratio:.2f}×" if peer else "",
        f"{row.target:g}×" if row.target else "",
        outcome.verdict,
        outcome.share_of_limit,
    ]


def _lines(check: str, outcomes: list[Outcome], label: str) -> list[list[str]]:
    def case(o: Outcome) -> str:
        return "; ".join(filter(None, [getattr(o.row, label), o.share_of_limit]))

    return [
        [check, case(o), f"{o.ratio:.2f}×", f"≥ {o.row.target:.2g}×", o.verdict] for o in outcomes
    ] or [[check, "", "", "", "not measured"]]


def _worst_lines(check: str, outcomes: list[Outcome]) -> list[list[str]]:
    """Every miss, and the lowest of the other rows."""
    met = sorted((o for o in outcomes if o.verdict == "met"), key=lambda o: o.ratio)
    lines = _lines(check, [o for o in outcomes if o.verdict != "met"] + met[:1], "name")
    if met:
        lines[-1][1] += f", the lowest of the {len(met)} rows that meet it"
    return lines


def peers_table(outcomes: list[Outcome]) -> str:
    header = ["Row", "Work", "pybp", "Fastest peer", "Ratio", "Target", "Result", "Share of limit"]
    return _table(header, map(_peer_line, outcomes))


def everywhere_table(
    threads: list[Outcome],
    avx2: list[Outcome],
    other_sizes: list[Outcome],
    tenfold: list[Outcome],
    costs: list[Cost],
) -> str:
    parallel = [o for o in threads if o.row.target != NO_SLOWER]
    serial = [o for o in threads if o.row.target == NO_SLOWER]
    lines = [
        *_lines("Two threads against one", parallel, "name"),
        *_worst_lines("Default threads against one", serial),
        *_worst_lines("AVX2 against AVX-512", avx2),
        *_lines("Speed per operation, other sizes", other_sizes, "work"),
        *_lines("Speed per operation, tenfold size", tenfold, "work"),
        *(
            [c.check, c.case, f"{c.value:.1f} {c.unit}", f"≤ {c.bound:.1f} {c.unit}", c.verdict]
            for c in costs
        ),
    ]
    return _table(["Check", "Case", "Measured", "Target", "Result"], lines)


def draw(outcomes: list[Outcome], path: Path) -> None:
    from matplotlib.figure import Figure

    shown = [o for o in outcomes if o.ratio and o.row.target]
    chart = Figure(figsize=(7, 1.2 + 0.21 * len(shown)), layout="constrained")
    axes = chart.subplots()
    for verdict, colour in COLOURS.items():
        bars = [(y, o.ratio - 1) for y, o in enumerate(shown) if o.verdict == verdict]
        if bars:
            axes.barh(*zip(*bars, strict=True), 0.6, left=1, color=colour, label=verdict)
    targets = [o.row.target for o in shown]
    axes.plot(targets, range(len(shown)), "k|", markersize=11, markeredgewidth=2, label="target")
    for y, o in enumerate(shown):
        text = f"{o.ratio:.2f}×" + " MISS" * (o.verdict == "MISS")
        place = (max(o.ratio, o.row.target), y)
        axes.annotate(text, place, (5, 0), textcoords="offset points", va="center", size=8)
    axes.axvline(1, color="black", linewidth=0.6)
    ends = [1, *targets, *(o.ratio for o in shown)]
    axes.set_xscale("log", base=2)
    axes.set(xlim=(min(ends) / 1.15, max(ends) * 2), ylim=(len(shown) - 0.3, -0.7))
    axes.set_xlabel("pybp's speed over the fastest peer's, on one core")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(shown)), [o.row.name for o in shown], size=8)
    axes.spines[["top", "right"]].set_visible(False)
    chart.legend(loc="outside upper center", ncols=4, frameon=False)
    chart.savefig(path, dpi=110)


def _with_section(page: str, name: str, text: str) -> str:
    """Replaces what lies between a section's markers, or appends the section."""
    start, end = f"<!-- {name}: start -->", f"<!-- {name}: end -->"
    section = f"{start}\n\n{text}\n\n{end}"
    page, found = re.subn(f"{start}.*?{end}", lambda _: section, page, flags=re.DOTALL)
    return page if found else f"{page}\n{section}\n"


def write(outcomes: list[Outcome], everywhere: str, limits: str, docs: Path = DOCS) -> None:
    path = docs / "performance.md"
    page = path.read_text("utf-8") if path.exists() else "# Performance\n"
    sections = {
        "setup": _setup(limits),
        "chart": "![Each row's ratio to its fastest peer, and its target](images/performance.png)",
        "rows": peers_table(outcomes),
        "everywhere": everywhere,
    }
    for name, text in sections.items():
        page = _with_section(page, name, text)
    path.write_text(page, "utf-8")
    draw(outcomes, docs / "images/performance.png")
