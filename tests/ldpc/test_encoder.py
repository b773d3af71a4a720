from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pybp
from pybp import ldpc
from pybp.ldpc import codes
from tests.ldpc.oracles import HAMMING, assert_encodes, message_columns, random_messages
from tests.support import AWKWARD_SIZES, on_reference


@settings(max_examples=150)
@given(st.integers(0, 999), st.integers(1, 90), st.integers(1, 150), st.floats(0, 0.7))
def test_any_matrix_encodes_with_the_message_as_far_left_as_it_can_be(seed, rows, columns, fill):
    H = np.random.default_rng(seed).random((rows, columns)) < fill**2
    code = ldpc.Code(H)
    assert code.message_positions.tolist() == message_columns(H)
    assert_encodes(code)


def test_singular_last_columns_encode_in_the_given_order(backend):
    code = ldpc.Code([[1, 0, 1, 1], [0, 1, 1, 1]])
    assert code.message_positions.tolist() == [0, 2]
    assert_encodes(code)


def test_shuffled_columns_encode_in_the_given_order(backend):
    H = codes.wimax(576, "1/2").H[:, np.random.default_rng(0).permutation(576)]
    assert ldpc.Code(H).message_positions.tolist() == message_columns(H.toarray())
    assert_encodes(ldpc.Code(H))


def test_empty_light_and_heavy_rows_and_an_empty_column_encode():
    H = np.zeros((4, 302), int)
    H[1, 7] = H[2, :300] = H[3, 298:301] = 1
    assert ldpc.Code(H).k == 299
    assert_encodes(ldpc.Code(H))


def test_a_wide_dense_remainder_is_solved_on_every_instruction_set(isa):
    H = np.random.default_rng(0).integers(2, size=(600, 700))
    H[-5:] = H[:5] ^ H[5:10]
    assert ldpc.Code(H).message_positions.tolist() == message_columns(H)
    assert_encodes(ldpc.Code(H), frames=20)


@pytest.mark.parametrize(
    "code",
    [
        codes.regular(210, 3, 6),
        codes.wifi(1944, "5/6"),
        codes.nr(2111, 4100, rv=3),
        codes.ar4ja(1024, "2/3"),
    ],
    ids=repr,
)
def test_native_equals_reference_for_any_number_of_frames(isa, code):
    messages = random_messages(code, 145)
    expected = on_reference(code.encode, messages)
    for frames in [0, *AWKWARD_SIZES, 80, 81, 145]:
        assert np.array_equal(code.encode(messages[:frames]), expected[:frames])


def xors_per_bit(code):
    program = code._program
    steps, at, xors = program.steps.tolist(), 0, program.dense_groups * (255 + program.gap)
    while at < len(steps):
        count = steps[at + 1]
        xors += max(count - 1, -count)
        at += 2 + count if count >= 0 else 3
    return xors / code.n


@pytest.mark.parametrize("rate", ["1/2", "2/3", "4/5"])
def test_ar4ja_takes_few_more_xors_a_bit_at_sixteen_times_the_length(rate):
    short, middle, long = (xors_per_bit(codes.ar4ja(k, rate)) for k in (1024, 4096, 16384))
    assert long - middle < 2
    assert max(middle, long) < min(1.5 * short, 13)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (codes.wifi(648, "1/2"), codes.wifi(1944, "1/2")),
        (codes.wimax(576, "1/2"), codes.wimax(2304, "1/2")),
        (codes.dvbs2(16200, "2/3"), codes.dvbs2(64800, "2/3")),
        (codes.nr(4224, 12672), codes.nr(8448, 25344)),
    ],
    ids=lambda code: code.name,
)
def test_other_families_take_no_more_xors_a_bit_when_longer(short, long):
    assert xors_per_bit(long) < min(1.05 * xors_per_bit(short), 8)


def invertible_quasi_cyclic(lifting):
    """A code whose parity blocks have these weights, which make an invertible matrix modulo 2."""
    weights = np.array([[1, 1, 2, 1, 1, 1], [1, 1, 1, 1, 2, 1], [1, 1, 1, 1, 1, 2], [1] * 6])
    random = np.random.default_rng(lifting)
    while True:
        shifts = random.random((4, 6, lifting)).argsort()[..., :2]
        code = codes.quasi_cyclic(np.where(np.arange(2) < weights[..., None], shifts, -1), lifting)
        if np.array_equal(code.message_positions, np.arange(2 * lifting)):
            return code


@pytest.mark.parametrize("lifting", [16, 48, 256])
def test_halving_gives_the_words_of_the_dense_part(backend, lifting):
    code = invertible_quasi_cyclic(lifting)
    messages = random_messages(code, 20)
    assert code._program.gap == 0 < ldpc.Code(code.H)._program.gap
    assert np.array_equal(code.encode(messages), ldpc.Code(code.H).encode(messages))


def test_codes_that_do_not_suit_halving_still_encode():
    code = invertible_quasi_cyclic(64)
    shuffled = code.H[:, np.random.default_rng(0).permutation(code.n)]
    assert_encodes(invertible_quasi_cyclic(63))
    assert_encodes(code.shorten([0, code.n - 1]))
    assert_encodes(ldpc.Code(shuffled, lifting=64))
    assert_encodes(ldpc.Code(code.H[np.r_[:256, :64]], lifting=64))


def test_every_length_round_a_vector_is_encoded(isa):
    for k in AWKWARD_SIZES:
        code = ldpc.Code(np.hstack([np.eye(k), np.eye(k)]))
        for frames in (1, 20):
            messages = random_messages(code, frames)
            assert np.array_equal(code.encode(messages), np.tile(messages, 2))


def test_messages_may_have_any_shape_type_and_stride():
    code = ldpc.Code(HAMMING)
    messages = random_messages(code, 24).reshape(2, 3, 4, 4)
    expected = np.concatenate([messages, messages @ HAMMING[:, :4].T % 2], axis=-1)
    for form in (messages.tolist(), *(messages.astype(t, order="F") for t in "?bBifd")):
        words = code.encode(form)
        assert words.dtype == np.uint8
        assert np.array_equal(words, expected)
    assert np.array_equal(code.encode(messages[1, ::2, 0]), expected[1, ::2, 0])


@pytest.mark.parametrize("frames", [3, 70])
@pytest.mark.parametrize("bad", [np.uint8(2), np.uint8(128), np.int8(-1), 256, 0.5, np.nan])
def test_a_bit_other_than_0_and_1_is_refused_with_its_position(backend, frames, bad):
    messages = np.zeros((frames, 4), type(bad))
    messages[2, 3] = bad
    with pytest.raises(ValueError, match=rf"got {bad} at \[2, 3\]"):
        ldpc.Code(HAMMING).encode(messages)


@pytest.mark.parametrize("messages", [1, [1, 0, 1], np.zeros((4, 7))])
def test_a_wrong_shape_is_refused(messages):
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 4\); got"):
        ldpc.Code(HAMMING).encode(messages)


def test_threads_change_nothing_even_on_first_use():
    code = codes.regular(1008, 3, 6)
    messages = random_messages(codes.regular(1008, 3, 6), 5000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(code.encode, [messages] * 4))
    with pybp.config(threads=1):
        expected = code.encode(messages)
    assert all(np.array_equal(words, expected) for words in results)
    assert not (code.H @ expected.T % 2).any()
