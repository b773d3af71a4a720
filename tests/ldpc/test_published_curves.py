"""Frame error rates measured by other people's decoders, repeated within 3.5 standard errors."""

import json
import math

import pytest

from pybp import ldpc
from tests.support import SHARED_LDPC, shared_file

CURVES = json.loads((SHARED_LDPC / "curves.json").read_text()) if SHARED_LDPC.is_dir() else []
SETTINGS = ("rule", "scale", "schedule", "max_iter", "early_stop")

# An independent float64 decoder on MacKay's (1008, 504) code, flooding, 50 iterations: the frame
# error rate and the errors counted at 1.5, 2 and 2.5 dB.
RULE_TABLE = [
    ({"rule": "sum-product"}, [(0.22, 300), (0.0167, 300), (5.1e-4, 77)]),
    ({"rule": "min-sum"}, [(0.66, 300), (0.175, 300), (9.9e-3, 300)]),
    ({"rule": "normalized-min-sum", "scale": 0.8}, [(0.24, 300), (0.0171, 300), (2.0e-4, 30)]),
    ({"rule": "offset-min-sum", "offset": 0.5}, [(0.29, 300), (0.0193, 300), (3.4e-4, 51)]),
]


def assert_repeats(decoder, published):
    """`published` lists Eb/N0, the frame error rate, and the errors that it rests on."""
    misses = []
    for ebn0_db, fer, errors in published:
        wanted = 200 if fer >= 1e-2 else 50 if fer >= 1e-3 else 30
        (ours,) = ldpc.simulate(
            decoder, ebn0_db, frame_errors=wanted, max_frames=int(10 * wanted / fer)
        )
        # The logarithm of a rate that rests on so many errors has variance (1 - p) / errors.
        pooled = (errors + ours.frame_errors) / (errors / fer + ours.frames)
        spread = math.sqrt((1 - pooled) * (1 / errors + 1 / max(ours.frame_errors, 1)))
        distance = math.log(max(ours.fer, 1e-99) / fer) / max(spread, 1e-9)
        print(f"{ebn0_db} dB: {ours.fer:.3g} against {fer:.3g}, {distance:+.1f} standard errors")
        if abs(distance) > 3.5:
            misses.append(ebn0_db)
    assert not misses


@pytest.mark.parametrize(
    "deep", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["top", "deep"]
)
@pytest.mark.parametrize(
    "curve", CURVES, ids=lambda curve: "{matrix}-{rule}-{schedule}-{max_iter}".format(**curve)
)
def test_aff3cts_curves_are_repeated(curve, deep):
    floor = 1e-3 if curve["matrix"] == "WIMAX_288_576.alist" else 1e-2
    low, high = (1e-4, floor) if deep else (floor, 2)
    code = ldpc.read(shared_file(f"matrices/{curve['matrix']}"))
    assert (code.n, code.k) == (curve["n"], curve["k"])
    decoder = ldpc.Decoder(code, **{name: curve[name] for name in SETTINGS})
    points = [point for point in curve["points"] if low <= point["fer"] < high]
    assert points
    assert_repeats(
        decoder,
        [(p["ebn0_db"], p["frame_errors"] / p["frames"], p["frame_errors"]) for p in points],
    )


@pytest.mark.parametrize(
    ("options", "rates"), RULE_TABLE, ids=[row[0]["rule"] for row in RULE_TABLE]
)
def test_the_rules_compare_as_an_independent_decoder_found(options, rates):
    code = ldpc.read(shared_file("matrices/MACKAY_504_1008.alist"))
    decoder = ldpc.Decoder(code, schedule="flooding", max_iter=50, **options)
    assert_repeats(decoder, [(db, *rate) for db, rate in zip([1.5, 2, 2.5], rates, strict=True)])
