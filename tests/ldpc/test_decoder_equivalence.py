"""Native equals reference, and one layout equals the other, on every instruction set."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pybp
from pybp import _config, ldpc
from pybp._rules import SUM_PRODUCT_RULES
from tests.ldpc.decoding import (
    ALL_SETTINGS,
    SOFT_SETTINGS,
    assert_same_results,
    awkward_circulant_code,
    decode_fully,
    in_layout,
    name,
    noisy_frames,
    syndromes,
)
from tests.support import AWKWARD_SIZES, on_reference

REGULAR = ldpc.codes.regular(48, 3, 6, seed=0)


def assert_matches_reference(decoder, llr, **options):
    """Exactly, but for the sum-product forms, whose exponentials round differently."""
    actual = decode_fully(decoder, llr, **options)
    # A forced layout keeps to the set's own vectors, where a small batch may get narrower ones.
    assert_same_results(decode_fully(in_layout(decoder, "frames"), llr, **options), actual)
    expected = on_reference(decode_fully, decoder, llr, **options)
    if decoder.rule not in SUM_PRODUCT_RULES:
        return assert_same_results(actual, expected)
    # The tanh rule loses e^|message| ulps, so compare the probabilities that LLRs stand for.
    tolerance = (
        1e-10 if decoder.precision == "float64" else 2e-3 if decoder.rule == "tanh" else 1e-4
    )
    same = actual.iterations == expected.iterations
    # A posterior within rounding of zero may decide either way.
    assert np.all(
        same | (np.abs(expected.llr).min(-1) < tolerance) | (np.abs(actual.llr).min(-1) < tolerance)
    )
    np.testing.assert_allclose(
        np.tanh(actual.llr[same] / 2), np.tanh(expected.llr[same] / 2), rtol=0, atol=tolerance
    )
    if decoder.rule != "tanh":
        np.testing.assert_allclose(
            actual.llr[same], expected.llr[same], rtol=tolerance, atol=10 * tolerance
        )


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_every_decoder_matches_its_twin(isa, settings):
    _, llr = noisy_frames(REGULAR, 150, 3)
    assert_matches_reference(ldpc.Decoder(REGULAR, max_iter=4, **settings), llr)


@pytest.mark.parametrize("precision", ["int8", "float32", "float64"])
def test_batches_around_each_vector_width(isa, precision):
    decoder = ldpc.Decoder(REGULAR, "offset-min-sum", precision=precision, max_iter=6)
    _, llr = noisy_frames(REGULAR, max(AWKWARD_SIZES), 2)
    expected = on_reference(decoder.decode, llr, soft=True)
    for frames, layout in itertools.product(AWKWARD_SIZES, ["best", "frames"]):
        result = in_layout(decoder, layout).decode(llr[:frames], soft=True)
        np.testing.assert_array_equal(result.llr, expected.llr[:frames])
        np.testing.assert_array_equal(result.iterations, expected.iterations[:frames])


@pytest.mark.parametrize(
    "settings", [s for s in SOFT_SETTINGS if s["rule"] not in ("tanh", "gallager-phi")], ids=name
)
def test_rows_of_every_degree_match_the_twin_with_weak_and_certain_bits(isa, settings):
    degrees = np.arange(1, 25)
    rng = np.random.default_rng(0)
    H = rng.permuted(np.arange(60) < degrees[:, None], axis=1)
    code = ldpc.Code(H)
    llr = rng.normal(0, 3, (70, code.n)) * rng.choice([1, 1, 1, 1e3], (70, code.n))
    llr[:2] = [[np.inf], [-np.inf]]
    assert_matches_reference(ldpc.Decoder(code, max_iter=2, early_stop=False, **settings), llr)


@pytest.mark.parametrize("precision", ["int8", "float32", "float64"])
@pytest.mark.parametrize("columns", [63, 64, 65, 511, 512, 513, 1090])
def test_decisions_are_the_signs_of_the_posteriors(isa, precision, columns):
    code = ldpc.Code(np.eye(columns - 1, columns) + np.eye(columns - 1, columns, 1))
    llr = np.random.default_rng(0).normal(0, 3, (67, columns))
    result = ldpc.Decoder(code, "min-sum", max_iter=1, precision=precision).decode(llr, soft=True)
    np.testing.assert_array_equal(result.codeword, result.llr < 0)


@pytest.mark.parametrize("settings", SOFT_SETTINGS, ids=name)
def test_repeated_blocks_and_gaps_match_the_twin(isa, settings):
    code = awkward_circulant_code(19)
    decoder = ldpc.Decoder(code, max_iter=3, **settings)
    assert decoder._graph.lifting == 19
    assert len(decoder._graph.gaps) == 3
    assert_matches_reference(decoder, noisy_frames(code, 20, 2)[1])


@pytest.mark.parametrize("schedule", ["layered", "flooding"])
@pytest.mark.parametrize("layout", ["frames", "circulants"])
def test_repeated_blocks_saturate_as_in_the_twin(isa, schedule, layout):
    code = awkward_circulant_code(19)
    # A few wrong bits pull saturated posteriors back.
    llr = np.random.default_rng(0).normal(30, 17, (20, code.n))
    for rule, precision in [("sum-product", "float32"), ("min-sum", "int8")]:
        decoder = ldpc.Decoder(code, rule, schedule, 4, precision, early_stop=False)
        given = np.rint(2 * llr).clip(-127, 127).astype(np.int8) if precision == "int8" else llr
        assert_matches_reference(in_layout(decoder, layout), given)


@pytest.mark.skipif(not {"avx2", "avx512"} <= _config.ISAS.keys(), reason="needs AVX-512")
@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_avx2_equals_avx512_bit_for_bit_so_a_batch_may_take_either(settings):
    code = awkward_circulant_code(19)
    rng = np.random.default_rng(0)
    llr = rng.normal(2, 2, (400, code.n)) * np.exp(rng.normal(0, 3, (400, 1)))
    llr[200:] *= rng.choice([1, 0, 1e-40, 1e30], (200, code.n), p=[0.85, 0.05, 0.05, 0.05])
    decoder, results = in_layout(ldpc.Decoder(code, max_iter=12, **settings), "frames"), []
    for isa in ("avx2", "avx512"):
        with pybp.config(isa=isa):
            results.append(decode_fully(decoder, llr))
    assert_same_results(*results)


@pytest.mark.parametrize("lifting", [size for size in AWKWARD_SIZES if size > 3] + [127, 128, 200])
def test_layouts_agree_bit_for_bit(isa, lifting):
    code = awkward_circulant_code(lifting, seed=lifting)
    _, llr = noisy_frames(code, 9, 6)
    for settings in SOFT_SETTINGS:
        decoder = ldpc.Decoder(code, max_iter=8, **settings)
        result = decode_fully(in_layout(decoder, "circulants"), llr)
        assert_same_results(result, decode_fully(in_layout(decoder, "frames"), llr))
        np.testing.assert_array_equal(result.converged, ~syndromes(code, result.codeword).any(1))


@pytest.mark.parametrize(
    "build",
    [
        lambda: ldpc.codes.wifi(648, "5/6"),
        lambda: ldpc.codes.dvbs2(16200, "1/2"),
        lambda: ldpc.codes.ar4ja(1024, "2/3"),
        ldpc.codes.ccsds_c2,
        lambda: ldpc.codes.nr(100, 1000),
        lambda: ldpc.codes.nr(500, [600, 300], rv=[0, 2]),
    ],
    ids=["wifi", "dvbs2", "ar4ja", "c2", "nr-repeated", "nr-combined"],
)
def test_standard_codes_match_the_twin_in_both_layouts(isa, build):
    code = build()
    messages, llr = noisy_frames(code, 3, 5)
    decoder = ldpc.Decoder(code, "normalized-min-sum", precision="int8", max_iter=20)
    assert decoder._graph.lifting == code.lifting > 1
    for layout in ("frames", "circulants"):
        assert_matches_reference(in_layout(decoder, layout), llr)
    np.testing.assert_array_equal(decoder.decode(llr).message, messages)


@given(
    seed=st.integers(0, 2**32),
    checks=st.integers(1, 12),
    columns=st.integers(2, 70),
    density=st.sampled_from([0.05, 0.2, 0.6]),
    settings=st.sampled_from([s for s in ALL_SETTINGS if s["rule"] not in SUM_PRODUCT_RULES]),
    dtype=st.sampled_from([np.int8, np.float32, np.float64]),
    max_iter=st.integers(0, 5),
    early_stop=st.booleans(),
    towards_syndrome=st.booleans(),
)
def test_any_matrix_and_input_matches_the_twin(
    isa, seed, checks, columns, density, settings, dtype, max_iter, early_stop, towards_syndrome
):
    rng = np.random.default_rng(seed)
    sent = rng.integers(1, columns, rng.integers(1, 2 * columns))
    code = ldpc.Code(rng.random((checks, columns)) < density, sent=sent, shortened=[0])
    llr = rng.integers(-128, 128, (rng.integers(1, 80), code.n)).astype(dtype)
    if dtype != np.int8:
        llr *= rng.choice([0, 1e-3, 0.1, 1, 1e28], llr.shape, p=[0.05, 0.1, 0.7, 0.1, 0.05])
    syndrome = rng.integers(0, 2, (len(llr), checks)) if towards_syndrome else None
    decoder = ldpc.Decoder(code, max_iter=max_iter, early_stop=early_stop, **settings)
    assert_matches_reference(decoder, llr, syndrome=syndrome)
