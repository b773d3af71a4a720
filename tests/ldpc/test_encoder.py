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
    [codes.regular(210, 3, 6), codes.wifi(1944, "5/6"), codes.nr(2111, 4100, rv=3)],
    ids=repr,
)
def test_native_equals_reference_for_any_number_of_frames(isa, code):
    messages = random_messages(code, 145)
    expected = on_reference(code.encode, messages)
    for frames in [0, *AWKWARD_SIZES, 80, 81, 145]:
        assert np.array_equal(code.encode(messages[:frames]), expected[:frames])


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
