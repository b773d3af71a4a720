"""The names of the decoding rules, and their parameters."""

from collections.abc import Collection
from typing import NamedTuple

from pybp import _checks

SUM_PRODUCT_RULES = ("sum-product", "tanh", "gallager-phi")
MIN_SUM_RULES = ("min-sum", "normalized-min-sum", "offset-min-sum")
HARD_RULES = ("bit-flipping", "weighted-bit-flipping", "gallager-a", "gallager-b")
SOFT_RULES = SUM_PRODUCT_RULES + MIN_SUM_RULES
RULES = SOFT_RULES + HARD_RULES
# The one rule that has each parameter.
OWNERS = {"scale": "normalized-min-sum", "offset": "offset-min-sum"}


class Rule(NamedTuple):
    """The min-sum family sends max(scale · minimum − offset, 0). Other rules use neither number."""

    name: str
    scale: float
    offset: float


def default_corrections(chain_share: float) -> tuple[float, float]:
    """A good scale and offset for a code with this share of its edges on bits of degree 2.

    A message loses the correction at every link of a chain of such bits, so codes with many need a
    milder one. docs/decoding.md shows the measurements.
    """
    share = min(chain_share, 0.55)
    return round(0.8 + 0.4 * max(share - 0.18, 0), 2), round(0.5 - 0.9 * max(share - 0.25, 0), 2)


def resolve(
    name: str,
    scale: float | None,
    offset: float | None,
    choices: Collection[str] = RULES,
    chain_share: float = 0,
) -> Rule:
    """Check a rule and its parameter, and fill in the default."""
    default_scale, default_offset = default_corrections(chain_share)
    _checks.choice("rule", name, choices)
    for parameter, value in ("scale", scale), ("offset", offset):
        if value is not None and name != (owner := OWNERS[parameter]):
            raise ValueError(f"{parameter}= belongs to rule {owner!r}; rule {name!r} has none")
    if name == "normalized-min-sum":
        scale = default_scale if scale is None else _checks.real("scale", scale)
        if not 0 < scale <= 1:
            raise ValueError(f"scale multiplies each message, and must be in (0, 1]; got {scale}")
        return Rule(name, scale, 0.0)
    if name == "offset-min-sum":
        return Rule(
            name, 1.0, default_offset if offset is None else _checks.real("offset", offset, 0, 1e6)
        )
    return Rule(name, 1.0, 0.0)
