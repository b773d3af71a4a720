import itertools
import pickle

import numpy as np
import pytest
from scipy import special, stats

import pybp
from pybp import ldpc
from pybp._reference.ldpc import noise
from pybp.ldpc.channels import MODULATIONS
from tests.support import AWKWARD_SIZES, on_reference

MODULATED = list(itertools.product([ldpc.AWGN, ldpc.Rayleigh], MODULATIONS))
CHANNELS = [kind(esn0_db=9, modulation=modulation) for kind, modulation in MODULATED]
CHANNELS += [ldpc.BSC(0.1), ldpc.BEC(0.3)]


def random_bits(*shape):
    return np.random.default_rng(0).integers(2, size=shape, dtype=np.uint8)


def normal_numbers(shape, seed):
    # At Es/N0 = 0 dB the LLR of a 0 has mean 4 and variance 8.
    return (ldpc.AWGN(esn0_db=0).transmit(np.zeros(shape, np.uint8), seed=seed) - 4) / 8**0.5


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ([0] * 4, [0] * 4, [0x531C7E4F, 0x39491EE5, 0x2C855A92, 0x3D6ABF9A]),
        ([2**32 - 1] * 4, [2**32 - 1] * 4, [0xC4189358, 0x1C9CC83A, 0xD5881C67, 0x6A0A89E0]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89],
            [0x4AA71D8F, 0x734738C2, 0x431FC6A8, 0xAE6DEBF1],
        ),
    ],
)
def test_threefry_gives_the_known_answers_of_random123(counter, key, expected):
    assert np.concatenate(noise.threefry(key, *counter)).tolist() == expected


@pytest.mark.parametrize("channel", CHANNELS, ids=repr)
def test_llrs_equal_the_reference_at_any_length(isa, channel):
    for n in [*AWKWARD_SIZES, 1024, 1025, 4096, 4099]:
        words = random_bits(3, n)
        expected = on_reference(channel.transmit, words, seed=n)
        np.testing.assert_allclose(channel.transmit(words, seed=n), expected, 2e-5, 1e-4)


@pytest.mark.parametrize(("kind", "modulation"), MODULATED)
@pytest.mark.parametrize("decibels", [-100, 30, 100])
def test_llrs_stay_right_at_extreme_noise_levels(isa, kind, modulation, decibels):
    channel, words = kind(esn0_db=decibels, modulation=modulation), random_bits(2, 1000)
    expected = on_reference(channel.transmit, words, seed=1)
    np.testing.assert_allclose(channel.transmit(words, seed=1), expected, 2e-4, 2e-3)


def test_frame_numbers_past_32_bits_have_noise_of_their_own(isa):
    record, words = ldpc.AWGN(esn0_db=0)._record(None, 0), random_bits(1, 70)

    def received(first):
        llr = np.empty(words.shape, np.float32)
        pybp._backend.kernels.transmit(record, words, llr, first)
        return llr

    np.testing.assert_allclose(received(2**32 + 5), on_reference(received, 2**32 + 5), atol=1e-4)
    assert not np.allclose(received(2**32 + 5), received(5))


def test_noise_is_normal_and_uncorrelated():
    z = normal_numbers((2000, 512), seed=0).astype(float)
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-3
    for values in (z, z**2 - 1):
        spectrum = abs(np.fft.rfft2(values)) ** 2
        correlations = np.fft.irfft2(spectrum).ravel()
        assert abs(correlations[1:] / correlations[0]).max() < 6 / z.size**0.5


def assert_tail_counts(millions, levels):
    counts = np.zeros(len(levels), int)
    channel, zeros = ldpc.AWGN(esn0_db=0), np.zeros((1000, 1000), np.uint8)
    for seed in range(millions):
        llr = channel.transmit(zeros, seed=seed)
        bound = levels[0] * 8**0.5
        rows = llr[(llr.max(axis=1) > 4 + bound) | (llr.min(axis=1) < 4 - bound)]
        counts += [np.count_nonzero(abs(rows - 4) > level * 8**0.5) for level in levels]
    low, high = stats.poisson.interval(0.999, millions * 2e6 * stats.norm.sf(levels))
    assert (low > 0).all()
    assert ((low <= counts) & (counts <= high)).all(), (low, counts, high)


def test_the_drawn_tail_is_right_to_five_sigma():
    assert_tail_counts(100, [4, 4.5, 5])


@pytest.mark.slow
def test_the_drawn_tail_is_right_to_six_sigma():
    assert_tail_counts(20_000, [5, 5.5, 6])


@pytest.mark.parametrize("level", [5.5, 6, 6.5])
def test_the_tail_summed_over_all_radii_is_right(level):
    # Every radius beyond 5.5 sigma, each with its own even spread of angles.
    a, fine, angle = np.ix_(np.arange(1200), np.arange(256) * 2, np.arange(8) << 29)
    shift = np.random.default_rng(0).integers(2**20, size=(1200, 256, 1)) << 9
    z = noise.box_muller(np.uint32(a), np.uint32(angle + shift + fine))
    chance = (abs(z) > level).mean() * 1200 / 2**32
    assert chance == pytest.approx(2 * stats.norm.sf(level), rel=0.03)


@pytest.mark.parametrize(
    "channel",
    [kind(12 if "6" in name else 6, modulation=name) for kind, name in MODULATED[:5]]
    + [kind(22, modulation=name) for kind, name in MODULATED[5:]]
    + [ldpc.BSC(0.03), ldpc.BSC(0.9), ldpc.BEC(0.2)],
    ids=repr,
)
def test_uncoded_errors_match_the_closed_form(channel):
    words = random_bits(2000, 2400)
    errors = ((channel.transmit(words, rate=1, seed=0) < 0) != words).mean(axis=1)
    assert errors.mean() == pytest.approx(channel.uncoded_ber(), abs=4 * stats.sem(errors))


def test_closed_forms_are_the_textbook_ones():
    snr, Q = 10**0.8, stats.norm.sf
    d = (0.8 * snr) ** 0.5
    for channel, expected in [
        (ldpc.AWGN(8), Q((2 * snr) ** 0.5)),
        (ldpc.AWGN(8, modulation="qpsk"), Q((2 * snr) ** 0.5)),
        (ldpc.AWGN(8, modulation="16qam"), (3 * Q(d) + 2 * Q(3 * d) - Q(5 * d)) / 4),
        (ldpc.Rayleigh(8), (1 - (snr / (1 + snr)) ** 0.5) / 2),
    ]:
        assert channel.uncoded_ber() == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("channel", CHANNELS[:-1], ids=repr)
def test_an_llr_tells_the_true_chance_of_error(channel):
    words = random_bits(500, 2400)
    llr = channel.transmit(words, seed=0)
    surprise = (((llr < 0) != words) - special.expit(-abs(llr))).mean(axis=1)
    assert abs(surprise.mean()) < 4 * stats.sem(surprise)


def test_qam_has_the_bit_order_of_ts_38_211():
    # In 16-QAM, b0 and b1 are the signs of I and Q, and b2 and b3 are 1 on the outer levels.
    llr = ldpc.AWGN(esn0_db=60, modulation="16qam").transmit([0, 1, 1, 0], seed=0)
    np.testing.assert_allclose(llr / llr[3], [4, -1, -1, 1], rtol=0.02)


def test_ebn0_accounts_for_the_rate_and_the_modulation():
    assert ldpc.AWGN(3, modulation="16qam").decibels(0.5) == pytest.approx((3, 6.0103), abs=1e-4)
    assert ldpc.AWGN(esn0_db=0).decibels(0.1) == pytest.approx((10, 0))
    llr = ldpc.AWGN(10).transmit(np.zeros(10**6, bool), rate=0.1, seed=0)
    assert (llr.mean(), llr.var()) == pytest.approx((4, 8), rel=0.01)


def test_certain_binary_channels(backend):
    words = random_bits(5, 300)
    for channel in (ldpc.BSC(0), ldpc.BSC(1), ldpc.BEC(0)):
        assert (channel.transmit(words) == np.where(words, -np.inf, np.inf)).all()
    assert not ldpc.BSC(0.5).transmit(words).any()
    assert not ldpc.BEC(1).transmit(words).any()


def test_noise_is_new_unless_seeded_and_ignores_the_thread_count():
    channel, words = ldpc.AWGN(esn0_db=1), random_bits(3000, 200)
    assert not np.array_equal(channel.transmit(words), channel.transmit(words))
    with pybp.config(threads=1):
        alone = channel.transmit(words, seed=3)
    with pybp.config(threads=4):
        assert np.array_equal(channel.transmit(words, seed=3), alone)


def test_any_shape_and_type_of_bits_is_accepted(backend):
    channel, words = ldpc.BSC(0.2), random_bits(2, 3, 10)
    expected = channel.transmit(words, seed=0)
    for form in (words.tolist(), words == 1, np.asfortranarray(words, float)):
        assert np.array_equal(channel.transmit(form, seed=0), expected)
    assert channel.transmit(np.zeros((0, 7))).shape == (0, 7)


def test_channels_compare_by_value_and_pickle():
    assert ldpc.AWGN(0.1 * 3) == ldpc.AWGN(0.3) != ldpc.Rayleigh(0.3)
    assert repr(ldpc.AWGN(0.3 - 0.1 * 3)) == "AWGN(ebn0_db=0.0, modulation='bpsk')"
    assert repr(ldpc.BSC(np.float64(0.1))) == "BSC(p=0.1)"
    assert pickle.loads(pickle.dumps(CHANNELS)) == CHANNELS


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ldpc.AWGN(), "either ebn0_db"),
        (lambda: ldpc.AWGN(1, esn0_db=1), "either ebn0_db"),
        (lambda: ldpc.AWGN(np.nan), "ebn0_db must be finite"),
        (lambda: ldpc.AWGN(1, modulation="8psk"), "'16qam'"),
        (lambda: ldpc.BSC(5), "between 0 and 1; got 5"),
        (lambda: ldpc.AWGN(1).transmit([0]), "rate=code.rate"),
        (lambda: ldpc.AWGN(1).transmit([0], rate=0), "rate must be"),
        (lambda: ldpc.BSC(0.1).transmit([[1, -1]]), r"got -1 at \[0, 1\]"),
        (lambda: ldpc.BSC(0.1).transmit(np.uint8([2])), r"got 2 at \[0\]"),
        (lambda: ldpc.BSC(0.1).transmit("0101"), "array"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
