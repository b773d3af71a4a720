"""Reads the standards' tables: lines of whole numbers under [section] headings."""

import functools
import numbers
from collections.abc import Collection
from fractions import Fraction
from pathlib import Path

import numpy as np

from pybp import _checks
from pybp.ldpc._matrix import Array


@functools.cache
def sections(standard: str) -> dict[str, str]:
    """The text of each section of a standard's table."""
    text = (Path(__file__).parent / "tables" / f"{standard}.txt").read_text("ascii")
    return dict(part.strip().split("]\n") for part in text.split("\n[")[1:])


def lines(standard: str, section: str) -> list[list[int]]:
    """The numbers on each line of a section."""
    text = sections(standard)[section].replace(":", " ")
    return [list(map(int, line.split())) for line in text.splitlines()]


def circulants(standard: str, section: str) -> Array:
    """(block row, block column, shift) from a section with a line of column:shift for each row."""
    return np.array(
        [
            (row, column, shift)
            for row, line in enumerate(lines(standard, section))
            for column, shift in zip(line[::2], line[1::2], strict=True)
        ]
    )


def size(name: str, value: object, choices: Collection[int]) -> int:
    """Return ``value`` if it is one of a standard's sizes."""
    if (whole := _checks.integer(name, value)) not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}; got {value}")
    return whole


def rate_name(rate: object, choices: Collection[str]) -> str:
    """The choice that a rate such as "2/3", "2/3a", 2 / 3 or Fraction(2, 3) names."""
    if isinstance(rate, str):
        rate = rate.replace(" ", "").upper()
    elif isinstance(rate, numbers.Real) and 0 < float(rate) < 1:
        nearest = Fraction(float(rate)).limit_denominator(10)
        rate = str(nearest) if abs(nearest - float(rate)) < 0.005 else rate
    return _checks.choice("rate", rate, choices)
