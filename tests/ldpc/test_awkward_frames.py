"""Input that breaks other decoders, put to every rule, precision and schedule."""

import numpy as np
import pytest

from pybp import ldpc
from tests.ldpc.decoding import (
    ALL_SETTINGS,
    HARD_SETTINGS,
    SOFT_SETTINGS,
    name,
    syndromes,
)
from tests.ldpc.oracles import random_messages

WIMAX = ldpc.codes.wimax(576, "1/2")


@pytest.mark.parametrize(
    "H",
    [[[1, 0, 1, 1], [0, 1, 1, 1]], WIMAX.H[:, np.random.default_rng(0).permutation(576)]],
    ids=["singular", "shuffled"],
)
def test_a_message_in_scattered_columns_comes_back(backend, H):
    code = ldpc.Code(H)
    assert code.message_positions[-1] >= code.k
    messages = random_messages(code, 20)
    result = ldpc.Decoder(code).decode(4 - 8.0 * code.encode(messages))
    np.testing.assert_array_equal(result.message, messages)


@pytest.mark.parametrize("stretch", [1, 5, 15, 16, 17, 40])
@pytest.mark.parametrize("batch", [(), (0,), (2, 150)])
def test_the_message_is_the_same_before_and_after_its_positions_are_known(backend, stretch, batch):
    # Each check ends a stretch of message bits with their parity.
    code = ldpc.Code(np.kron(np.eye(9, dtype=int), np.ones(stretch + 1, int)))
    llr = np.random.default_rng(0).standard_normal((*batch, code.n))
    decoder = ldpc.Decoder(code, "min-sum", max_iter=2)
    for syndrome in (None, None, np.ones(9, np.uint8)):
        result = decoder.decode(llr, syndrome=syndrome)
        expected = result.codeword.reshape(*batch, 9, stretch + 1)[..., :-1]
        np.testing.assert_array_equal(result.message, expected.reshape(*batch, 9 * stretch))


def test_decoding_alone_does_not_look_for_the_message_positions():
    code = ldpc.Code(WIMAX.H)
    ldpc.Decoder(code).decode(np.ones(code.n))
    assert not code._knows_message


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
@pytest.mark.parametrize("size", [31, 32, 33, 63, 64, 65])
def test_converged_is_the_syndrome_check_when_only_the_last_check_fails(settings, size):
    # Two bits that are certain and disagree may stay so through any number of iterations.
    code = ldpc.codes.quasi_cyclic([[0, 0]], size)
    llr = np.full((size, code.n), np.inf)
    llr[-1, -1] = -np.inf
    for max_iter in (0, 3):
        result = ldpc.Decoder(code, max_iter=max_iter, **settings).decode(llr)
        np.testing.assert_array_equal(result.converged, ~syndromes(code, result.codeword).any(1))
        assert result.converged[:-1].all()
        assert max_iter or not result.converged[-1]


@pytest.mark.parametrize("settings", HARD_SETTINGS, ids=name)
@pytest.mark.parametrize("size", [50, 1e30, np.inf])
def test_hard_rules_keep_a_word_of_extreme_llrs(settings, size):
    words = WIMAX.encode(random_messages(WIMAX, 5))
    decoder = ldpc.Decoder(WIMAX, max_iter=100, early_stop=False, **settings)
    np.testing.assert_array_equal(decoder.decode((1 - 2.0 * words) * size).codeword, words)


@pytest.mark.parametrize("settings", SOFT_SETTINGS, ids=name)
def test_a_frame_of_erasures_stays_undecided(settings):
    decoder = ldpc.Decoder(WIMAX, max_iter=100, early_stop=False, **settings)
    np.testing.assert_allclose(decoder.decode(np.zeros(576), soft=True).llr, 0, atol=1e-6)


@pytest.mark.parametrize("settings", ALL_SETTINGS, ids=name)
@pytest.mark.parametrize("syndrome", [None, np.zeros(288)], ids=["plain", "syndrome"])
def test_every_decoder_refuses_nan_with_its_position(settings, syndrome):
    llr = np.ones((70, 576), np.float32)
    llr[66, 5] = np.nan
    for frames, place in [(llr, "66, 5"), (llr[66], "5")]:
        with pytest.raises(ValueError, match=rf"llr\[{place}\] is NaN"):
            ldpc.Decoder(WIMAX, **settings).decode(frames, syndrome=syndrome)
