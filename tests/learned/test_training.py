"""What `learned.train` does with its arguments, and how it behaves as a process."""

import numpy as np
import pytest

import pybp
from benchmarks.trained_error_rates import bch_63_45
from pybp import ldpc, learned, nn
from pybp._reference import learned as twin
from pybp.nn._training import DivergenceError
from tests.ldpc.decoding import noisy_frames
from tests.ldpc.oracles import HAMMING
from tests.learned.support import CODES, SCHEDULES, weighted
from tests.support import assert_answers_ctrl_c, on_reference

BCH = ldpc.Decoder(bch_63_45(), "min-sum", "flooding", max_iter=3)
WIMAX = ldpc.Decoder(ldpc.codes.wimax(576, "1/2"), "min-sum", max_iter=5)


def values(decoder):
    return np.stack([decoder.weights.scales, decoder.weights.offsets])


@pytest.mark.parametrize(
    "optimizer",
    [
        nn.Adam(0.02, epsilon=1e-5, schedule=nn.CosineDecay(6)),
        nn.Adam(0.02, epsilon=1e-5, weight_decay=0.5),
        nn.SGD(1, schedule=lambda step: 1 / (1 + step)),
        nn.SGD(0.2, momentum=0.9),
        nn.SGD(0.2, momentum=0.9, nesterov=True),
    ],
)
def test_steps_agree_with_the_reference(isa, optimizer):
    arguments = weighted(bch_63_45(), max_iter=3), (2, 5), 6, 20
    actual = learned.train(*arguments, optimizer=optimizer)
    expected = on_reference(learned.train, *arguments, optimizer=optimizer)
    assert abs(values(actual) - values(arguments[0])).max() > 0.02
    np.testing.assert_allclose(values(actual), values(expected), atol=1e-4)
    np.testing.assert_allclose(actual.weights.loss, expected.weights.loss, rtol=1e-4)


@pytest.mark.parametrize("batch_size", [100, 300])
def test_the_seed_fixes_the_weights_on_any_number_of_threads(batch_size):
    def fingerprint(threads, seed=0):
        with pybp.config(threads=threads):
            return learned.train(WIMAX, (2, 4), 60, batch_size, seed).fingerprint

    assert fingerprint(1) == fingerprint(2) == fingerprint(5) != fingerprint(1, seed=1)


def test_the_weights_do_not_depend_on_how_steps_are_grouped_into_calls(monkeypatch):
    together = learned.train(BCH, (3, 8), 10)
    monkeypatch.setattr(learned, "_WORK_PER_CALL", 0)
    assert learned.train(BCH, (3, 8), 10).fingerprint == together.fingerprint


def test_the_noise_is_that_of_the_channel_at_the_codes_rate():
    code = CODES["nr"]()
    steps = learned._first_steps(ldpc.Weights(code), 2, 2000, 0, "both", nn.SGD())
    drawn = twin.received(steps, 0, code.n)
    sent = ldpc.AWGN(2).transmit(np.zeros(drawn.shape), rate=code.rate, seed=0)
    assert (drawn.mean(), drawn.std()) == pytest.approx((sent.mean(), sent.std()), rel=0.02)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({}, (5, 1824)),
        ({"per": "circulant"}, (5, 76)),
        ({"per": "iteration"}, (5, 1)),
        ({"tied": True}, (1, 1824)),
        ({"per": "iteration", "tied": True}, (1, 1)),
    ],
)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_every_kind_of_sharing_lowers_the_loss(schedule, options, shape):
    weights = learned.train(WIMAX.replace(schedule=schedule), 1.5, 40, 64, **options).weights
    assert weights.scales.shape == weights.offsets.shape == shape
    assert weights.loss.shape == (40,)
    assert weights.loss[-5:].mean() < 0.92 * weights.loss[0]


def test_only_the_chosen_weights_change_from_the_decoders_own():
    normalized = BCH.replace(rule="normalized-min-sum", scale=0.75)
    weights = learned.train(normalized, 5, 20, learn="offsets").weights
    assert (weights.scales == 0.75).all()
    assert weights.offsets.any()
    weights = learned.train(
        BCH.replace(rule="offset-min-sum", offset=0.5), 5, 20, learn="scales"
    ).weights
    assert (weights.offsets == 0.5).all()
    assert (weights.scales != 1).any()


def test_training_goes_on_from_trained_weights():
    first = learned.train(BCH, 5, 20, per="iteration")
    again = learned.train(first.replace(max_iter=4), 5, 1, per="edge", optimizer=nn.SGD(0))
    expected = np.broadcast_to(values(first)[:, [0, 1, 2, 2]], (2, 4, 432))
    np.testing.assert_array_equal(values(again), expected)
    with pytest.raises(ValueError, match="per edge cannot go on as weights per iteration"):
        learned.train(again, 5, per="iteration")


def test_the_result_keeps_the_other_settings():
    start = BCH.replace(rule="normalized-min-sum", precision="int8", early_stop=False)
    result = learned.train(start, 5, 2)
    assert (result.precision, result.early_stop, result.schedule) == ("int8", False, "flooding")
    assert learned.train(BCH.replace(rule="sum-product"), 5, 2).rule == "min-sum"
    assert start.weights is None


def test_a_trained_decoder_has_no_liking_for_the_zero_word():
    code = CODES["nr"]()
    decoder = learned.train(ldpc.Decoder(code, max_iter=4, early_stop=False), (0, 3), 200, 32)
    messages, llr = noisy_frames(code, 50, 1)
    as_if_zeros = np.where(code.encode(messages), -llr, llr)
    sizes = [abs(decoder.decode(each, soft=True).llr) for each in (llr, as_if_zeros)]
    np.testing.assert_array_equal(*sizes)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("ebn0_db", [-100, 3, 100])
def test_odd_codes_and_extreme_noise_train_to_finite_weights(schedule, ebn0_db):
    wide = ldpc.Code([[1] * 300 + [0], [1, 1] + [0] * 299])
    for code in (CODES["ragged"](), wide, ldpc.Code(HAMMING).shorten([0, 1, 2])):
        result = learned.train(ldpc.Decoder(code, "min-sum", schedule, 30), ebn0_db, 60, 8)
        assert np.isfinite(result.weights.loss).all()
        assert not result.decode(np.full(code.n, 5.0)).codeword.any()


def test_divergence_is_an_error():
    with pytest.raises(DivergenceError, match="diverged by step"):
        learned.train(ldpc.Decoder(CODES["nr"]()), 5, 5, optimizer=nn.Adam(1e300))


@pytest.mark.parametrize("batch_size", [128, 2**20])
def test_ctrl_c_stops_training_and_keeps_the_weights(batch_size):
    caught = []

    def endless():
        try:
            learned.train(WIMAX, 2, 10**5, batch_size)
        except KeyboardInterrupt as interrupt:
            caught.append(interrupt.decoder)
            raise

    assert_answers_ctrl_c(endless)
    assert (len(caught[0].weights.loss) > 0) == (caught[0].weights.scales != 1).any()


def test_progress_shows_the_loss_only_on_request(capsys):
    learned.train(BCH, 5, 3)
    assert not capsys.readouterr().err
    learned.train(BCH, 5, 3, progress=True)
    assert "loss 0." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decoder": BCH.code}, r"must be an ldpc\.Decoder"),
        ({"decoder": BCH.replace(rule="gallager-b")}, "rule of a decoder to train"),
        ({"decoder": BCH.replace(max_iter=0)}, "max_iter .* at least 1"),
        ({"decoder": BCH.replace(max_iter=10**9)}, "lower max_iter"),
        ({"decoder": ldpc.Decoder(ldpc.Code([[0, 0]]))}, "no ones"),
        ({"decoder": ldpc.Decoder(ldpc.Code(np.eye(2)))}, "k = 0"),
        ({"ebn0_db": [1, 2, 3]}, r"range \(low, high\)"),
        ({"ebn0_db": (1, np.nan)}, "ebn0_db must be finite"),
        ({"ebn0_db": "3"}, "ebn0_db must be a number"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"batch_size": 10**12}, "batch_size must be at most"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"per": "circulant"}, "quasi-cyclic"),
        ({"learn": "scale"}, "'scales'"),
        ({"optimizer": "adam"}, r"nn\.Adam"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        learned.train(**{"decoder": BCH, "ebn0_db": 5} | changes)
