"""Decoding with given weights."""

import pickle

import numpy as np
import pytest

from pybp import ldpc
from tests.ldpc.decoding import (
    assert_same_results,
    awkward_circulant_code,
    decode_fully,
    in_layout,
    noisy_frames,
    syndromes,
)
from tests.ldpc.oracles import HAMMING
from tests.learned.support import CODES, PRECISIONS, SCHEDULES, random_weights, weighted
from tests.support import on_reference

every_precision = pytest.mark.parametrize("precision", PRECISIONS)
every_schedule = pytest.mark.parametrize("schedule", SCHEDULES)


@every_precision
@every_schedule
@pytest.mark.parametrize("code_name", CODES)
def test_the_kernel_equals_the_reference(isa, code_name, schedule, precision):
    code = CODES[code_name]()
    decoder = weighted(code, schedule=schedule, precision=precision)
    llr = noisy_frames(code, 70, 3)[1]
    assert_same_results(decode_fully(decoder, llr), on_reference(decode_fully, decoder, llr))


@every_precision
@every_schedule
@pytest.mark.parametrize("per", ["circulant", "iteration"])
@pytest.mark.parametrize("lifting", [7, 70])
def test_both_layouts_give_the_same_bits(isa, lifting, per, schedule, precision):
    code = awkward_circulant_code(lifting)
    decoder = weighted(code, per, schedule=schedule, precision=precision)
    llr = noisy_frames(code, 5, 3)[1]
    expected = on_reference(decode_fully, decoder, llr)
    for layout in ("frames", "circulants"):
        assert_same_results(decode_fully(in_layout(decoder, layout), llr), expected)


def test_the_largest_weights_and_llrs_saturate_as_in_the_reference(isa):
    code, rng = CODES["ragged"](), np.random.default_rng(0)
    scales, offsets = rng.integers(0, 2, (2, 4, code.H.nnz))
    weights = ldpc.Weights(code, 2 * scales, 8 * offsets)
    decoder = ldpc.Decoder(code, "min-sum", max_iter=4, precision="int8", weights=weights)
    for llr in (rng.integers(-128, 128, (70, 30), np.int8), rng.normal(0, 0.1, (70, 30))):
        assert_same_results(decode_fully(decoder, llr), on_reference(decode_fully, decoder, llr))


def test_edge_weights_follow_the_ones_of_h_row_by_row(backend):
    code = awkward_circulant_code(7)
    decoder = weighted(code, iterations=1, schedule="flooding", max_iter=1, precision="float64")
    llr = np.random.default_rng(0).normal(1, 2, code.n)
    expected = llr.copy()
    rows, columns = code.H.nonzero()
    for edge, (row, column) in enumerate(zip(rows, columns, strict=True)):
        others = llr[columns[(rows == row) & (columns != column)]]
        scale, offset = decoder.weights.scales[0, edge], decoder.weights.offsets[0, edge]
        expected[column] += np.sign(others).prod() * max(scale * abs(others).min() - offset, 0)
    np.testing.assert_allclose(decoder.decode(llr, soft=True).llr, expected, atol=1e-12)


def test_circulant_weights_follow_the_base_matrix_row_by_row():
    code = ldpc.codes.wimax(576, "1/2")
    shared = weighted(code, "circulant")
    rows, columns = code.H.nonzero()
    circulant = np.unique(rows // 24 * 24 + columns // 24, return_inverse=True)[1]
    scales, offsets = shared.weights.scales[:, circulant], shared.weights.offsets[:, circulant]
    spread = shared.replace(weights=ldpc.Weights(code, scales, offsets))
    llr = noisy_frames(code, 3, 2)[1]
    assert_same_results(decode_fully(shared, llr), decode_fully(spread, llr))


@every_schedule
def test_equal_weights_give_the_classic_rules(schedule):
    code = ldpc.codes.wimax(576, "1/2")
    llr = noisy_frames(code, 40, 2)[1]
    for classic, weights in [
        (ldpc.Decoder(code, "normalized-min-sum", schedule, scale=0.75), ldpc.Weights(code, 0.75)),
        (ldpc.Decoder(code, "offset-min-sum", schedule, offset=0.5), ldpc.Weights(code, 1, 0.5)),
    ]:
        decoder = classic.replace(rule="min-sum", weights=weights)
        assert_same_results(decode_fully(decoder, llr), decode_fully(classic, llr))


@every_precision
def test_a_frame_decodes_the_same_alone_and_in_a_batch(precision):
    code = ldpc.codes.regular(96, 3, 6, seed=0)
    decoder = weighted(code, iterations=6, max_iter=9, precision=precision)
    llr = noisy_frames(code, 150, 3)[1]
    together = decoder.decode(llr, soft=True)
    assert len(set(together.iterations)) > 5
    np.testing.assert_array_equal(together.llr, [decoder.decode(row, soft=True).llr for row in llr])


def test_later_iterations_use_the_last_weights_again():
    code = CODES["nr"]()
    short = weighted(code, iterations=2, early_stop=False)
    rows = [0, 1, 1, 1, 1]
    padded = ldpc.Weights(code, short.weights.scales[rows], short.weights.offsets[rows])
    llr = noisy_frames(code, 9, 1)[1]
    assert_same_results(decode_fully(short, llr), decode_fully(short.replace(weights=padded), llr))


@every_precision
@pytest.mark.parametrize("per", ["edge", "circulant", "iteration"])
def test_decoding_towards_a_syndrome_finds_the_shifted_word(backend, per, precision):
    code = ldpc.codes.wimax(576, "1/2")
    decoder = weighted(code, per, max_iter=20, precision=precision)
    llr = noisy_frames(code, 4, 4)[1]
    shift = np.random.default_rng(1).integers(0, 2, llr.shape)
    shifted = np.where(shift, -llr, llr)
    result = decoder.decode(shifted, syndrome=syndromes(code, shift), soft=True)
    plain = decoder.decode(llr, soft=True)
    found = plain.converged
    assert found.any()
    np.testing.assert_array_equal(result.converged, found)
    np.testing.assert_array_equal(result.codeword[found], (plain.codeword ^ shift)[found])
    if precision != "int8":
        np.testing.assert_array_equal(abs(result.llr), abs(plain.llr))


@every_precision
@pytest.mark.parametrize("magnitude", [50, 1e30, np.inf])
def test_a_clean_word_stays_decoded_under_the_largest_scales(precision, magnitude):
    code = ldpc.codes.wimax(576, "1/2")
    word = code.encode(np.random.default_rng(0).integers(0, 2, code.k))
    weights = ldpc.Weights(code, 2, 0.5)
    decoder = ldpc.Decoder(code, "min-sum", "layered", 100, precision, False, weights=weights)
    result = decoder.decode((1 - 2.0 * word) * magnitude, soft=True)
    np.testing.assert_array_equal(result.codeword, word)
    assert np.isfinite(result.llr).all()


def test_weights_survive_pickling_and_replace():
    decoder = weighted(CODES["nr"]())
    copy = pickle.loads(pickle.dumps(decoder))
    assert copy.fingerprint == decoder.fingerprint
    llr = noisy_frames(decoder.code, 3, 2)[1]
    assert_same_results(decode_fully(copy, llr), decode_fully(decoder, llr))
    assert decoder.replace(precision="int8").weights is decoder.weights
    assert decoder.replace(rule="sum-product").weights is None


def test_other_weights_change_the_fingerprint_and_the_label():
    decoder = weighted(CODES["nr"]())
    other = decoder.replace(weights=random_weights(decoder.code, seed=1))
    three = [decoder, other, decoder.replace(weights=None)]
    assert len({each.fingerprint for each in three}) == len({each.label for each in three}) == 3


def test_weights_are_a_read_only_copy():
    scales = np.ones((2, 12), np.float32)
    weights = ldpc.Weights(ldpc.Code(HAMMING), scales)
    scales[:] = 0
    assert weights.scales.all()
    with pytest.raises(ValueError, match="read-only"):
        weights.scales[0, 0] = 0


def test_weights_for_another_code_or_rule_are_refused():
    decoder = weighted(ldpc.codes.regular(96, 3, 6, seed=0))
    for other in (ldpc.codes.regular(96, 3, 6, seed=1), decoder.code.puncture([0])):
        with pytest.raises(ValueError, match="another code"):
            decoder.replace(code=other)
    with pytest.raises(ValueError, match="belongs to rule 'min-sum'"):
        ldpc.Decoder(decoder.code, weights=decoder.weights)
    with pytest.raises(TypeError, match=r"ldpc\.Weights"):
        decoder.replace(weights=np.ones(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scales": np.ones((2, 11))}, r"shape \(2, 12\); got \(2, 11\)"),
        ({"scales": np.ones((2, 12)), "offsets": np.ones((3, 12))}, r"shape \(3, 12\)"),
        ({"scales": np.ones(12)}, "a row for each iteration"),
        ({"scales": np.ones((0, 12))}, "a row for each iteration"),
        ({"scales": [[1], [np.nan]]}, r"from 0 to 2; got nan at \[1, 0\]"),
        ({"offsets": -0.5}, "from 0 to 8"),
        ({"per": "circulant"}, "quasi-cyclic"),
        ({"per": "row"}, "'edge', 'circulant', 'iteration'"),
    ],
)
def test_bad_weights_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ldpc.Weights(ldpc.Code(HAMMING), **arguments)
