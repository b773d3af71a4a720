"""int8 stays within 0.1 dB of float32: with 0.1 dB more, it makes no more errors."""

import numpy as np
import pytest

import pybp
from pybp import ldpc
from pybp._rules import MIN_SUM_RULES
from tests.ldpc.decoding import noisy_frames

WIMAX = ldpc.codes.wimax(576, "1/2")

# Each family in its waterfall, for plain min-sum and for the two corrected rules.
FAMILIES = {
    "wifi": (lambda: ldpc.codes.wifi(648, "5/6"), 3.6, 3.5),
    "wimax": (lambda: WIMAX, 2.0, 1.7),
    "nr": (lambda: ldpc.codes.nr(200, 1000), 1.8, 0.8),
    "ar4ja": (lambda: ldpc.codes.ar4ja(1024, "1/2"), 2.05, 1.3),
    "c2": (ldpc.codes.ccsds_c2, 3.8, 3.55),
    "dvbs2": (lambda: ldpc.codes.dvbs2(16200, "8/9"), 3.7, 3.57),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("rule", MIN_SUM_RULES)
def test_int8_loses_under_a_tenth_of_a_decibel(family, rule):
    build, plain_db, corrected_db = FAMILIES[family]
    decoder = ldpc.Decoder(build(), rule)
    db = plain_db if rule == "min-sum" else corrected_db
    frames = {"frame_errors": None, "max_frames": 4 * 10**6 // decoder.code.n}
    (exact,) = ldpc.simulate(decoder, [db], **frames)
    (coarse,) = ldpc.simulate(decoder.replace(precision="int8"), [db + 0.1], **frames)
    assert 10 <= exact.frame_errors < exact.frames
    assert coarse.frame_errors <= exact.frame_errors


@pytest.mark.parametrize(
    ("rule", "db", "max_frames"),
    [
        ("min-sum", 2.95, 10**6),
        pytest.param("min-sum", 3.1, 5 * 10**6, marks=pytest.mark.slow),
        pytest.param("normalized-min-sum", 3.0, 5 * 10**6, marks=pytest.mark.slow),
        pytest.param("offset-min-sum", 2.85, 5 * 10**6, marks=pytest.mark.slow),
    ],
)
def test_saturation_leaves_no_floor_on_an_irregular_code(rule, db, max_frames):
    decoder = ldpc.Decoder(ldpc.codes.wifi(648, "1/2"), rule)
    frames = {"frame_errors": None, "max_frames": max_frames}
    (exact,) = ldpc.simulate(decoder, [db], **frames)
    (coarse,) = ldpc.simulate(decoder.replace(precision="int8"), [db + 0.1], **frames)
    assert coarse.frame_errors <= exact.frame_errors < 150


@pytest.mark.parametrize("rule", ["min-sum", "normalized-min-sum"])
@pytest.mark.parametrize("factor", [1 / 16, 16, 1e-9, 3e7])
def test_the_scale_of_float_llrs_does_not_matter(rule, factor):
    decoder = ldpc.Decoder(WIMAX, rule, precision="int8")
    failures = np.sum(~decoder.decode(noisy_frames(WIMAX, 3000, 1.7)[1]).converged)
    scaled = decoder.decode(noisy_frames(WIMAX, 3000, 1.8)[1] * factor)
    assert 0 < np.sum(~scaled.converged) <= failures


@pytest.mark.parametrize("known", [1e3, 1e30, np.inf])
def test_known_bits_do_not_crush_the_others(known):
    messages, llr = noisy_frames(WIMAX, 300, 1.5)
    llr[:, :100] = known * (1 - 2.0 * messages[:, :100])
    result = ldpc.Decoder(WIMAX, "normalized-min-sum", precision="int8").decode(llr)
    assert (result.message == messages).all(1).mean() > 0.98


@pytest.mark.parametrize("rule", MIN_SUM_RULES)
@pytest.mark.parametrize("schedule", ["layered", "flooding"])
@pytest.mark.parametrize("size", [8, 40, 127])
def test_a_clean_frame_stays_decoded_with_high_bit_degrees(rule, schedule, size):
    for code in (ldpc.codes.nr(1056, 3168), ldpc.codes.dvbs2(16200, "1/2"), ldpc.codes.ccsds_c2()):
        messages, _ = noisy_frames(code, 2, 0)
        llr = np.where(code.encode(messages), -size, size).astype(np.int8)
        result = ldpc.Decoder(code, rule, schedule, 50, "int8", early_stop=False).decode(llr)
        assert result.converged.all()
        np.testing.assert_array_equal(result.message, messages)


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize("schedule", ["layered", "flooding"])
@pytest.mark.parametrize("frames", [1, 64])
def test_saturation_never_erodes_the_channel_values(backend, schedule, frames):
    # Where a circulant has weight 2, two checks of one layer change the same posterior.
    base = [[[0, 5], [1, 9], [3, -1], [2, 20]], [[4, -1], [0, 7], [6, 11], [8, 13]]]
    code = ldpc.codes.quasi_cyclic(base, 31)
    llr = np.random.default_rng(0).integers(10, 60, (frames, code.n), np.int8)
    # Two iterations saturate the posteriors, and the later ones take every message back.
    weights = ldpc.Weights(code, scales=[[1], [1], [0]], per="iteration")
    decoder = ldpc.Decoder(code, "min-sum", schedule, 4, "int8", False, weights=weights)
    with pybp.config(backend=backend):
        assert decoder.replace(max_iter=2).decode(llr, soft=True).llr.max() == 127 / 4
        np.testing.assert_array_equal(decoder.decode(llr, soft=True).llr, llr / 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "rule", "db"),
    [
        ("c2", "min-sum", 4.35),
        ("c2", "normalized-min-sum", 4.0),
        ("c2", "offset-min-sum", 4.0),
        ("dvbs2", "min-sum", 4.25),
        ("dvbs2", "normalized-min-sum", 4.1),
        ("dvbs2", "offset-min-sum", 4.1),
    ],
)
def test_long_codes_reach_one_error_in_100_000_frames(family, rule, db):
    decoder = ldpc.Decoder(FAMILIES[family][0](), rule, precision="int8")
    (point,) = ldpc.simulate(decoder, [db], frame_errors=10, max_frames=400_000)
    assert point.fer <= 1e-5
