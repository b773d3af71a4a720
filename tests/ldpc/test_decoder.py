"""What a decoder does with ordinary and awkward codes and input."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

import pybp
from pybp import ldpc
from pybp._rules import HARD_RULES, SUM_PRODUCT_RULES
from tests.ldpc.decoding import (
    ALL_SETTINGS,
    SOFT_SETTINGS,
    assert_same_results,
    decode_fully,
    in_layout,
    name,
    noisy_frames,
    syndromes,
)
from tests.ldpc.oracles import HAMMING
from tests.support import assert_answers_ctrl_c

REGULAR = ldpc.codes.regular(204, 3, 6, seed=0)
WIMAX = ldpc.codes.wimax(576, "1/2")


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_every_rule_corrects_errors(settings):
    messages, llr = noisy_frames(REGULAR, 100, 8.5 if settings["rule"] in HARD_RULES else 4.5)
    assert np.mean((llr < 0) != REGULAR.encode(messages)) > 0.002
    result = ldpc.Decoder(REGULAR, **settings).decode(llr)
    assert result.converged.all()
    np.testing.assert_array_equal(result.message, messages)


@pytest.mark.parametrize("rule", SUM_PRODUCT_RULES)
@pytest.mark.parametrize("schedule", ["layered", "flooding"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("float64", 1e-12)])
def test_exact_rules_give_exact_marginals_on_a_tree(backend, rule, schedule, precision, tolerance):
    H = np.zeros((4, 10), int)
    for row, columns in enumerate([[0, 1, 2], [2, 3, 4, 5], [5, 6], [2, 7, 8, 9]]):
        H[row, columns] = 1
    words = np.array([w for w in itertools.product([0, 1], repeat=10) if not (H @ w % 2).any()])
    llr = np.random.default_rng(0).normal(0, 2, (20, 10))
    likelihoods = np.exp(-llr @ words.T)
    exact = np.log((likelihoods @ (1 - words)) / (likelihoods @ words))
    decoder = ldpc.Decoder(ldpc.Code(H), rule, schedule, 6, precision, early_stop=False)
    np.testing.assert_allclose(decoder.decode(llr, soft=True).llr, exact, rtol=0, atol=tolerance)


def test_the_three_exact_forms_agree_on_a_code_with_cycles():
    _, llr = noisy_frames(WIMAX, 20, 1)
    first, *others = (
        ldpc.Decoder(WIMAX, rule, "flooding", 5, "float64", False).decode(llr, soft=True).llr
        for rule in SUM_PRODUCT_RULES
    )
    for other in others:
        np.testing.assert_allclose(other, first, rtol=0, atol=1e-9)


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_empty_light_and_heavy_rows_and_an_empty_column(backend, settings):
    H = np.zeros((4, 303), int)
    H[1, 0] = H[2, 1:301] = H[3, [1, 301]] = 1
    code = ldpc.Code(H)
    word = code.encode(np.ones(code.k, int))
    llr = 9 * (1 - 2.0 * word)
    llr[0] = -1
    result = ldpc.Decoder(code, **settings).decode(llr)
    assert result.converged
    np.testing.assert_array_equal(result.codeword, word)


@pytest.mark.parametrize("size", [31, 32, 33, 63, 64, 65])
@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_converged_sees_only_the_last_check_of_the_last_frame(isa, size, precision):
    code = ldpc.codes.quasi_cyclic([[0, 0]], size)
    llr = np.ones((size, code.n))
    llr[-1, -1] = -1
    for layout in ("frames", "circulants"):
        decoder = in_layout(ldpc.Decoder(code, "min-sum", max_iter=0, precision=precision), layout)
        assert decoder.decode(llr).converged.tolist() == [True] * (size - 1) + [False]


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_a_frame_does_not_depend_on_its_batch(settings):
    _, llr = noisy_frames(WIMAX, 200, 2)
    llr[::3] *= 7
    decoder = ldpc.Decoder(WIMAX, max_iter=12, **settings)
    together = decode_fully(decoder, llr)
    np.testing.assert_array_equal(together.converged, ~syndromes(WIMAX, together.codeword).any(1))
    for place in (0, 63, 64, 130, 199):
        alone = decode_fully(decoder, llr[place])
        assert alone.iterations == together.iterations[place]
        np.testing.assert_array_equal(alone.codeword, together.codeword[place])
        if alone.llr is not None:
            np.testing.assert_array_equal(alone.llr, together.llr[place])


@pytest.mark.parametrize("settings", SOFT_SETTINGS, ids=name)
@pytest.mark.parametrize("size", [50, 1e30, np.inf, "mixed"])
def test_extreme_llrs_give_the_right_word_and_no_nan(settings, size):
    rng = np.random.default_rng(0)
    words = WIMAX.encode(rng.integers(0, 2, (20, WIMAX.k)))
    sizes = rng.choice([50, 1e30, np.inf], words.shape) if size == "mixed" else size
    llr = np.where(rng.random(words.shape) < 0.15, 0, (1 - 2.0 * words) * sizes)
    result = ldpc.Decoder(WIMAX, max_iter=100, early_stop=False, **settings).decode(llr, soft=True)
    assert np.isfinite(result.llr).all()
    np.testing.assert_array_equal(result.codeword, words)


def test_iterations_count_until_the_checks_hold():
    _, llr = noisy_frames(WIMAX, 100, 1.5)
    result = ldpc.Decoder(WIMAX, max_iter=9).decode(llr)
    assert 0 < result.converged.sum() < 100
    assert (result.iterations[~result.converged] == 9).all()
    for limit in (4, 6):
        shorter = ldpc.Decoder(WIMAX, max_iter=limit).decode(llr)
        np.testing.assert_array_equal(
            shorter.converged, result.converged & (result.iterations <= limit)
        )
    assert (ldpc.Decoder(WIMAX, max_iter=9, early_stop=False).decode(llr).iterations == 9).all()


def test_zero_iterations_give_the_channels_error_rate():
    messages, llr = noisy_frames(WIMAX, 500, 3)
    result = ldpc.Decoder(WIMAX, max_iter=0).decode(llr, soft=True)
    np.testing.assert_allclose(result.llr, llr, atol=1e-5)
    assert np.mean(result.message != messages) == pytest.approx(special.ndtr(-(10**0.15)), rel=0.04)


def test_int8_llrs_are_quarters(backend):
    code = ldpc.Code(HAMMING)
    llr = np.array([-128, -127, -1, 0, 1, 10, 127], np.int8)
    for precision in ("int8", "float32"):
        result = ldpc.Decoder(code, "min-sum", max_iter=0, precision=precision).decode(
            llr, soft=True
        )
        assert result.llr.tolist() == [-31.75, -31.75, -0.25, 0, 0.25, 2.5, 31.75]


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
def test_decoding_towards_a_syndrome_finds_the_error(settings):
    rng = np.random.default_rng(0)
    errors = np.zeros((40, REGULAR.n), np.uint8)
    for row in errors:
        row[rng.choice(REGULAR.n, 2, replace=False)] = 1
    wanted = syndromes(REGULAR, errors)
    result = ldpc.Decoder(REGULAR, **settings).decode(np.full(REGULAR.n, 4.0), syndrome=wanted)
    np.testing.assert_array_equal(
        result.converged, (syndromes(REGULAR, result.codeword) == wanted).all(1)
    )
    assert (result.codeword == errors).all(1).mean() >= 0.95


def test_a_syndrome_follows_the_rows_of_a_reordered_code():
    code = ldpc.codes.dvbs2(16200, "1/2")
    key = np.random.default_rng(0).integers(0, 2, code.n)
    noisy = key ^ (np.random.default_rng(1).random(code.n) < 0.05)
    result = ldpc.Decoder(code).decode(
        3 * (1 - 2.0 * noisy), syndrome=syndromes(code, key)[0], soft=True
    )
    assert result.converged
    np.testing.assert_array_equal(result.codeword, key)
    np.testing.assert_array_equal(result.llr < 0, key)


def test_a_lifting_that_h_does_not_show_falls_back_to_rows():
    _, llr = noisy_frames(REGULAR, 5, 2)
    claimed = ldpc.Decoder(ldpc.Code(REGULAR.H, lifting=17))
    assert_same_results(claimed.decode(llr), ldpc.Decoder(REGULAR).decode(llr))


def test_any_shape_and_kind_of_array(backend):
    _, llr = noisy_frames(REGULAR, 6, 3)
    decoder = ldpc.Decoder(REGULAR, max_iter=3)
    expected = decoder.decode(llr).codeword
    frozen = llr.copy()
    frozen.flags.writeable = False
    for given in (
        llr.tolist(),
        np.asfortranarray(llr),
        np.repeat(llr, 2, 1)[:, ::2],
        llr.astype(">f4"),
        frozen,
    ):
        np.testing.assert_array_equal(decoder.decode(given).codeword, expected)
    nested = decoder.decode(llr.reshape(2, 3, -1))
    assert (nested.message.shape, nested.converged.shape) == ((2, 3, REGULAR.k), (2, 3))
    assert decoder.decode(llr[:0]).message.shape == (0, REGULAR.k)


@pytest.mark.parametrize("code", [REGULAR, ldpc.codes.nr(100, 1000)], ids=["plain", "repeated"])
@pytest.mark.parametrize("precision", ["int8", "float32", "float64"])
def test_nan_is_refused_with_its_position(backend, code, precision):
    llr = np.ones((70, code.n))
    llr[66, -1] = np.nan
    with pytest.raises(ValueError, match=rf"llr\[66, {code.n - 1}\] is NaN"):
        ldpc.Decoder(code, "min-sum", precision=precision).decode(llr)


@pytest.mark.parametrize(
    ("llr", "options", "error", "words"),
    [
        (np.zeros(7, bool), {}, TypeError, "looks like bits"),
        (np.zeros(7, np.uint8), {}, TypeError, "looks like bits"),
        ([0, 1, 1, 0, 0, 1, 1], {}, TypeError, "only 0 and 1, which looks like bits"),
        (np.zeros(7, complex), {}, TypeError, "real numbers"),
        (np.zeros((7, 2)), {}, ValueError, r"\(\.\.\., 7\).*\(7, 2\)"),
        (1.0, {}, ValueError, "shape"),
        (np.zeros(7), {"syndrome": [0, 1]}, ValueError, r"\(\.\.\., 3\)"),
        (np.zeros(7), {"syndrome": [0, 1, 2]}, ValueError, "only 0 and 1"),
        (np.zeros((2, 7)), {"syndrome": np.zeros((3, 3))}, ValueError, "same frames"),
    ],
)
def test_bad_input_is_refused(llr, options, error, words):
    with pytest.raises(error, match=words):
        ldpc.Decoder(ldpc.Code(HAMMING)).decode(llr, **options)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rule": "minsum"}, "'min-sum'.*'minsum'"),
        ({"precision": "int8"}, "'offset-min-sum'.*'sum-product'"),
        ({"scale": 0.8}, "normalized-min-sum"),
        ({"rule": "normalized-min-sum", "offset": 0.5}, "offset-min-sum"),
        ({"rule": "normalized-min-sum", "scale": 1.25}, r"\(0, 1\]"),
        ({"rule": "offset-min-sum", "offset": -1}, "between 0"),
        ({"schedule": "serial"}, "'layered', 'flooding'"),
        ({"max_iter": -1}, "at least 0"),
    ],
)
def test_bad_settings_are_refused_with_the_choices(settings, words):
    with pytest.raises(ValueError, match=words):
        ldpc.Decoder(REGULAR, **settings)


def test_hard_rules_have_no_soft_output():
    with pytest.raises(ValueError, match="no soft output"):
        ldpc.Decoder(REGULAR, "gallager-a").decode(np.ones(REGULAR.n), soft=True)


def test_pickles_and_replacements_keep_the_settings():
    decoder = ldpc.Decoder(WIMAX, "offset-min-sum", "flooding", 7, "int8", False, offset=0.25)
    _, llr = noisy_frames(WIMAX, 3, 2)
    expected = decode_fully(decoder, llr)
    for twin in (pickle.loads(pickle.dumps(decoder)), decoder.replace()):
        assert twin.fingerprint == decoder.fingerprint
        assert_same_results(decode_fully(twin, llr), expected)
    other = decoder.replace(rule="min-sum")
    assert (other.offset, other.max_iter) == (None, 7)
    assert other.fingerprint != decoder.fingerprint


def test_threads_change_nothing():
    _, llr = noisy_frames(WIMAX, 1000, 2)
    decoder = ldpc.Decoder(WIMAX)
    with pybp.config(threads=1):
        expected = decode_fully(decoder.replace(), llr)
    with pybp.config(threads=4), ThreadPoolExecutor(4) as pool:
        for result in pool.map(decode_fully, [decoder] * 8, [llr] * 8):
            assert_same_results(result, expected)


@pytest.mark.parametrize("frames", [1, 300])
def test_ctrl_c_ends_an_endless_decode(frames):
    messages, llr = noisy_frames(WIMAX, frames, 4)
    decoder = ldpc.Decoder(WIMAX, "gallager-a" if frames > 1 else "min-sum", max_iter=2 * 10**9)
    noise = np.random.default_rng(0).normal(size=llr.shape)
    assert_answers_ctrl_c(lambda: decoder.decode(noise))
    np.testing.assert_array_equal(
        decoder.decode(1.0 - 2.0 * WIMAX.encode(messages)).message, messages
    )


@pytest.mark.parametrize("rule", ["normalized-min-sum", "offset-min-sum"])
def test_default_corrections_suit_a_code_of_long_chains(rule):
    code = ldpc.codes.dvbs2(16200, "1/4")
    messages, llr = noisy_frames(code, 10, 1.0)
    result = ldpc.Decoder(code, rule).decode(llr)
    assert result.converged.all()
    np.testing.assert_array_equal(result.message, messages)


def test_default_corrections_of_a_regular_code():
    assert ldpc.Decoder(REGULAR, "normalized-min-sum").scale == 0.8
    assert ldpc.Decoder(REGULAR, "offset-min-sum").offset == 0.5


def test_a_result_prints_as_a_summary():
    decoder = ldpc.Decoder(ldpc.Code([[1, 1, 1]]), max_iter=4)
    assert repr(decoder.decode([[1.0, 1.0, 1.0], [-1.0, -1.0, -1.0]])) == (
        "<Result: 1 of 2 frames converged, 2.5 iterations on average>"
    )
    assert "0 of 0 frames" in repr(decoder.decode(np.zeros((0, 3))))
