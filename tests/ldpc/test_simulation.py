import concurrent.futures
import io
import sys

import numpy as np
import pytest
from scipy import stats

import pybp
from pybp import ldpc
from pybp._reference.ldpc.simulation import draw_messages
from pybp.ldpc import _scheduling, codes
from tests.ldpc.oracles import HAMMING
from tests.support import assert_answers_ctrl_c, on_reference

CODE = codes.regular(96, 3, 6)
DECODER = ldpc.Decoder(CODE, rule="normalized-min-sum", max_iter=10)
SHUFFLED = np.random.default_rng(0).permutation(576)
CODES = {
    "regular": CODE,
    "hamming": ldpc.Code(HAMMING),
    "scattered message": ldpc.Code(codes.wimax(576, "1/2").H[:, SHUFFLED]),
    "punctured and shortened": codes.wimax(576, "1/2").puncture(range(24)).shorten(range(30, 50)),
    "5G with repetition": codes.nr(40, 400),
    "long": codes.nr(4500, 9000),
}


@pytest.mark.parametrize("name", CODES)
@pytest.mark.parametrize("channel", [ldpc.AWGN(1), ldpc.Rayleigh(5, modulation="16qam")], ids=str)
def test_counts_are_those_of_encode_transmit_and_decode(isa, name, channel):
    code, frames = CODES[name], 150
    decoder = ldpc.Decoder(code, rule="offset-min-sum", precision="int8", max_iter=8)
    messages = draw_messages(channel._key(5), np.arange(frames), code.k)
    result = decoder.decode(channel.transmit(code.encode(messages), rate=code.rate, seed=5))
    wrong = (result.message != messages).sum(axis=1)
    (point,) = ldpc.simulate(
        decoder, channels=channel, frame_errors=None, max_frames=frames, seed=5
    )
    assert wrong.any()
    assert point == ldpc.Point(
        channel,
        code.n,
        code.k,
        frames,
        frame_errors=(wrong > 0).sum(),
        bit_errors=wrong.sum(),
        undetected_errors=(result.converged & (wrong > 0)).sum(),
        iterations=result.iterations.sum(),
        squared_bit_errors=(wrong**2).sum(),
    )


def test_messages_are_fair_independent_bits():
    signs = 1 - 2.0 * draw_messages(ldpc.BSC(0)._key(0), np.arange(700), 600)
    correlations = np.fft.irfft2(abs(np.fft.rfft2(signs)) ** 2).ravel()
    assert abs(correlations[1:] / correlations[0]).max() < 6 / signs.size**0.5
    assert abs(signs.mean()) < 4 / signs.size**0.5


def test_the_reference_back_end_counts_the_same():
    decoder = ldpc.Decoder(CODE, rule="min-sum", precision="int8", max_iter=5)
    options = {"channels": [ldpc.BSC(0.04), ldpc.BEC(0.3)], "frame_errors": 80}
    curve = ldpc.simulate(decoder, **options)
    assert curve == on_reference(ldpc.simulate, decoder, **options)
    assert curve[0].frames > 256


def test_a_point_ends_at_the_very_frame_of_its_last_error():
    (point,) = ldpc.simulate(DECODER, 3, frame_errors=37)
    (same,) = ldpc.simulate(DECODER, 3, frame_errors=None, max_frames=point.frames)
    (shorter,) = ldpc.simulate(DECODER, 3, frame_errors=37, max_frames=point.frames - 1)
    assert (point.frame_errors, shorter.frame_errors) == (37, 36)
    assert same == point


@pytest.mark.parametrize("name", ["regular", "long"])
def test_counts_ignore_threads_and_the_size_of_batches(monkeypatch, name):
    decoder = ldpc.Decoder(CODES[name], rule="min-sum", precision="int8", max_iter=5)
    with pybp.config(threads=1):
        expected = ldpc.simulate(decoder, [2, 4], max_frames=1000)
    with pybp.config(threads=4):
        assert ldpc.simulate(decoder, [2, 4], max_frames=1000) == expected
        monkeypatch.setattr(_scheduling, "_batch_size", lambda *_: 77)
        assert ldpc.simulate(decoder, [2, 4], max_frames=1000) == expected


def test_a_point_does_not_depend_on_its_neighbours_but_on_its_seed():
    curve = ldpc.simulate(DECODER, np.arange(1, 4))
    assert curve[2] == ldpc.simulate(DECODER, 3.0)[0] != ldpc.simulate(DECODER, 3, seed=1)[0]
    fresh = ldpc.simulate(DECODER, 3, seed=None)
    assert fresh == ldpc.simulate(DECODER, 3, seed=fresh.seed)
    assert fresh.seed != ldpc.simulate(DECODER, 3, seed=None).seed


def test_decoders_under_one_seed_see_the_same_noise():
    decoders = [ldpc.Decoder(CODE, rule=rule, max_iter=0) for rule in ("min-sum", "sum-product")]
    first, second = ldpc.simulate(decoders, [7, 8])
    assert first.points == second.points
    assert first.fingerprint != second.fingerprint


def test_a_time_limit_ends_a_point(backend):
    options = {"frame_errors": None, "max_frames": None}
    (point,) = ldpc.simulate(DECODER, 3, max_seconds=0.1, **options)
    assert point.seconds >= 0.1
    assert point.throughput == point.frames * 96 / point.seconds
    assert ldpc.simulate(DECODER, 3, max_seconds=0, **options)[0].frames > 0


@pytest.mark.parametrize(
    ("code", "rate"),
    [
        (CODE, CODE.k / 96),
        (ldpc.Code(np.vstack([HAMMING, HAMMING[0]])), 4 / 7),
        (codes.wimax(576, "1/2").puncture(range(480, 576)), 288 / 480),
    ],
    ids=["plain", "repeated row", "punctured"],
)
def test_zero_iterations_give_the_q_function_at_the_true_rate(code, rate):
    decoder = ldpc.Decoder(code, max_iter=0)
    (point,) = ldpc.simulate(decoder, 3, frame_errors=None, max_frames=4_000_000 // code.k)
    assert point.ber == pytest.approx(stats.norm.sf((2 * rate * 10**0.3) ** 0.5), rel=0.01)
    assert point.esn0_db == pytest.approx(3 + 10 * np.log10(rate))


@pytest.mark.parametrize(
    "options",
    [{"rule": rule} for rule in ldpc.RULES] + [{"rule": "min-sum", "precision": "int8"}],
    ids=str,
)
def test_a_useless_channel_gives_a_ber_of_one_half_and_a_perfect_one_none(options):
    channels = [ldpc.BSC(0.5), ldpc.BEC(1), ldpc.BSC(0), ldpc.BEC(0)]
    decoder = ldpc.Decoder(CODE, max_iter=5, **options)
    curve = ldpc.simulate(decoder, channels=channels, frame_errors=None, max_frames=300)
    np.testing.assert_allclose(curve.ber, [0.5, 0.5, 0, 0], rtol=0.04)


def test_a_perfect_code_that_decodes_to_codewords_has_only_undetected_errors():
    repetition = ldpc.Code([[1, 1, 0], [0, 1, 1]])
    (point,) = ldpc.simulate(ldpc.Decoder(repetition), channels=ldpc.BSC(0.1), frame_errors=5000)
    assert point.undetected_errors == point.frame_errors
    assert point.fer == pytest.approx(3 * 0.1**2 * 0.9 + 0.1**3, rel=0.05)


def test_intervals_cover_the_true_rates():
    options = {"frame_errors": None, "max_frames": 100_000}
    (truth,) = ldpc.simulate(DECODER, 2.5, seed=1000, **options)
    points = [ldpc.simulate(DECODER, 2.5, frame_errors=20, seed=seed)[0] for seed in range(300)]
    for rate in ("fer", "ber"):
        low, high = np.array([getattr(point, f"{rate}_interval") for point in points]).T
        assert 0.91 < np.mean((low < getattr(truth, rate)) & (getattr(truth, rate) < high)) < 0.995


def test_zero_messages_give_the_same_rates_or_are_refused(backend):
    random, zeros = (
        ldpc.simulate(DECODER, 1, frame_errors=1000, messages=kind)[0]
        for kind in ("random", "zeros")
    )
    assert zeros != random
    assert zeros.fer == pytest.approx(random.fer, rel=0.1)
    for channel in (ldpc.BEC(0.4), ldpc.BSC(0.1), ldpc.AWGN(3, modulation="16qam")):
        with pytest.raises(ValueError, match="messages='random'"):
            ldpc.simulate(DECODER, channels=channel, messages="zeros")


def test_levels_modulation_and_fading_make_the_channels():
    curve = ldpc.simulate(DECODER, esn0_db=range(2), modulation="qpsk", fading=True, max_frames=1)
    expected = [ldpc.Rayleigh(esn0_db=level, modulation="qpsk") for level in (0, 1)]
    assert [point.channel for point in curve] == expected


def test_ctrl_c_stops_a_simulation_and_keeps_its_counts():
    kept = []

    def endless():
        try:
            ldpc.simulate(DECODER, [1, 20], max_frames=None)
        except KeyboardInterrupt as interrupt:
            kept.extend(interrupt.curves)
            raise

    assert_answers_ctrl_c(endless)
    assert kept[0][:1] == ldpc.simulate(DECODER, 1)


def test_ctrl_c_stops_a_single_endless_frame():
    decoder = ldpc.Decoder(CODE, max_iter=ldpc.decoder.MAX_ITERATIONS, early_stop=False)
    assert_answers_ctrl_c(lambda: ldpc.simulate(decoder, -5, frame_errors=None))


def test_four_threads_may_simulate_one_decoder():
    def run(seed):
        return ldpc.simulate(DECODER, 3, seed=seed)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == list(map(run, range(8)))


def test_progress_shows_when_asked_and_stays_out_of_logs(capsys):
    ldpc.simulate(DECODER, 20, max_seconds=1.2)
    assert capsys.readouterr() == ("", "")
    ldpc.simulate(DECODER, [1, 2], progress=True)
    assert "2/2" in capsys.readouterr().err


def test_progress_shows_in_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    ldpc.simulate(DECODER, 20, max_seconds=1.2, max_frames=None)
    assert "Eb/N0 20 dB: 0 errors in" in sys.stderr.getvalue()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ebn0_db": None}, "exactly one of"),
        ({"esn0_db": 1}, "exactly one of"),
        ({"ebn0_db": []}, "from 1 to 10,000 points; got 0"),
        ({"ebn0_db": np.zeros(10**7)}, "from 1 to 10,000 points"),
        ({"ebn0_db": [1, np.inf]}, "ebn0_db must be finite"),
        ({"ebn0_db": "1:3"}, "must be a number; got '1:3'"),
        ({"ebn0_db": [ldpc.BSC(0.1)]}, "as channels="),
        ({"ebn0_db": ldpc.AWGN(1)}, "as channels="),
        ({"ebn0_db": [[1, 2]]}, "must be a number"),
        ({"ebn0_db": None, "channels": [0.1]}, "must be an ldpc.Channel"),
        ({"ebn0_db": None, "channels": ldpc.BSC(0), "modulation": "qpsk"}, "apply only to"),
        ({"decoder": CODE}, "must be an ldpc.Decoder"),
        ({"decoder": ldpc.Decoder(ldpc.Code(np.eye(3)))}, "k = 0"),
        ({"frame_errors": 0}, "at least 1"),
        ({"max_frames": 1.5}, "whole number"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"seed": -1}, "seed"),
        ({"messages": "ones"}, "'zeros'"),
        ({"executor": "tcp://host"}, "concurrent.futures.Executor"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ldpc.simulate(**{"decoder": DECODER, "ebn0_db": 1} | options)
