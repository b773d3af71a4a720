"""Padding, state, the options of `fit`, and learning."""

import copy
import pickle

import numpy as np
import pytest

import pybp
from pybp import nn
from tests.nn.sequences.support import LAYERS, network, problem
from tests.nn.support import assert_close, assert_same_state
from tests.support import assert_answers_ctrl_c, run_python


def test_sequences_of_lengths_1_and_3_are_as_if_alone_whatever_the_padding(backend):
    net = network("lstm-last")
    X = problem(net, 2, time=4, ragged=False)[0]
    alone = [net.predict(X[0, :1]), net.predict(X[1, :3])]
    for padding in (0, 1e300, np.inf, np.nan):
        X[0, 1:] = X[1, 3:] = padding
        assert_close(net.predict(X, lengths=[1, 3]), alone, "float64")


@pytest.mark.parametrize("name", LAYERS)
def test_outputs_and_gradients_are_those_of_each_sequence_alone(name):
    net = network(name, 19)
    X, y, lengths = problem(net, 5)
    outputs, total = net.predict(X, lengths=lengths), 0
    for row, length in enumerate(lengths):
        words = length[length > 0] if np.ndim(length) else None
        x = X[row, : length if words is None else len(words)]
        alone, target = net.predict(x, lengths=words), y[row]
        if outputs.ndim == 3:
            assert not outputs[row, len(alone) :].any()
            target = target[: len(alone)]
        assert_close(outputs[row, : len(alone)], alone, "float64")
        total += np.concatenate([*net.gradients(x, target, lengths=words)[1].values()], None) / 5
    gradients = net.gradients(X, y, lengths=lengths)[1]
    assert_close(np.concatenate([*gradients.values()], None), total, "float64")


def test_segments_are_sentences_of_a_fixed_length():
    cut = nn.HierarchicalLSTM([5, 4, 3, 2], segment=3, seed=0)
    nested = nn.HierarchicalLSTM([5, 4, 3, 2], seed=0)
    X = problem(cut, 2, time=9, ragged=False)[0]
    expected = nested.predict(X.reshape(2, 3, 3, 5), lengths=[[3, 3, 2], [3, 1, 0]])
    np.testing.assert_array_equal(cut.predict(X[:, :8], lengths=[8, 4]), expected)


@pytest.mark.parametrize("name", LAYERS)
def test_steps_with_state_add_up_to_predict(backend, name):
    net = network(name, 19)
    X = problem(net, 3, time=6, ragged=False)[0]
    pieces = np.split(X, 2, axis=1) if name == "segments" else X.swapaxes(0, 1)
    expected, state, single_state = net.predict(X), None, None
    for step, x in enumerate(pieces):
        earlier, kept = state, copy.copy(state)
        outputs, state = net.step(x, state)
        np.testing.assert_equal(earlier, kept)
        single, single_state = net.step(x[1], single_state)
        assert_close(single, outputs[1], "float64")
        if expected.ndim == 3:
            assert_close(outputs, expected[:, step], "float64")
    assert_close(outputs, expected[:, -1] if expected.ndim == 3 else expected, "float64")
    assert_close(net.advance(X[:, 3:], net.advance(X[:, :3])[1])[1], state, "float64")


def test_advance_stops_each_state_at_its_length():
    net = network("stacked")
    X, _, lengths = problem(net, 200, time=40)
    state = net.advance(X, lengths=lengths)[1]
    for row in (0, 199):
        assert_close(state[row], net.advance(X[row, : lengths[row]])[1], "float64")


def test_a_step_of_sentences_takes_their_lengths():
    net = network("sentences")
    X, _, lengths = problem(net, 3, time=1)
    outputs = net.step(X[:, 0], lengths=lengths[:, 0])[0]
    np.testing.assert_array_equal(outputs, net.predict(X, lengths=lengths))


def test_truncation_updates_after_each_window_that_has_outputs():
    for name, updates in [("lstm-steps", 4), ("lstm-last", 1)]:
        net = network(name)
        net.fit(*problem(net, 2, time=10, ragged=False)[:2], truncate=3)
        assert net.get_state()[0]["updates"] == updates


def test_a_window_as_long_as_the_sequences_changes_nothing():
    first, second = network("stacked"), network("stacked")
    X, y, lengths = problem(first, 9)
    first.fit(X, y, lengths=lengths)
    second.fit(X, y, lengths=lengths, truncate=7)
    assert_same_state(first, second)


def test_memory_is_set_by_the_window():
    """Untruncated, these 400,000 steps would take 350 MB."""
    run_python("""
        import resource, sys
        import numpy as np
        from pybp import nn
        net = nn.Sequential(1, [nn.LSTM(32), nn.Dense(1)])
        X = np.ones((8, 50_000, 1), np.float32)
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak()
        net.fit(X, X, truncate=50)
        net.evaluate(X, X)
        net.predict(X)
        assert peak() - before < (30e6 if sys.platform == "darwin" else 30e3), peak() - before
    """)


def test_weights_for_steps_and_classes(backend):
    net = network("lstm-steps")
    X, y, lengths = problem(net, 4, ragged=False)
    only_first = np.tile(np.arange(7) < 2, (4, 1))
    loss = net.evaluate(X, y, sample_weight=only_first)
    assert_close(loss * 2 / 7, net.evaluate(X[:, :2], y[:, :2]), "float64")

    X, y, lengths = problem(net, 4)
    by_class = net.gradients(X, y, lengths=lengths, class_weight={1: 3})
    by_step = net.gradients(X, y, lengths=lengths, sample_weight=np.array([1, 3, 1, np.nan])[y])
    np.testing.assert_equal(by_class, by_step)
    repeated = [0, 0, 1, 3]
    loss = net.evaluate(X, y, lengths=lengths, sample_weight=[2, 1, 0, 1])
    assert_close(loss, net.evaluate(X[repeated], y[repeated], lengths=lengths[repeated]), "float64")


@pytest.mark.parametrize("name", ["lstm-steps", "sentences"])
def test_validation_and_early_stopping_restore_the_best_epoch(name):
    net = network(name, 16)
    X, y, lengths = problem(net, 40)
    seen = []
    history = net.fit(
        *(X[:20], y[:20], 500, 8, nn.Adam(0.03, schedule=nn.CosineDecay(500))),
        lengths=lengths[:20],
        class_weight="balanced",
        validation_data=(X[20:], y[20:]),
        validation_lengths=lengths[20:],
        patience=3,
        callback=lambda history: seen.append(history.epochs),
    )
    assert history.stopped_by == "patience"
    assert seen[-1] == history.epochs
    assert net.evaluate(X[20:], y[20:], lengths=lengths[20:]) == min(history.validation_loss)


def test_bfloat16_falls_back_to_float32():
    net = network("lstm-last", dtype="float32")
    assert net.fit(*problem(net, 9, ragged=False)[:2], precision="bfloat16").precision == "float32"


def test_the_time_limit_ends_a_fit_between_windows(backend):
    net = nn.Sequential(1, [nn.LSTM(256), nn.Dense(1)])
    X = np.ones((1, 100_000, 1), np.float32)
    history = net.fit(X, X, truncate=100, time_limit=0.01, patience=1)
    assert (history.stopped_by, history.epochs) == ("time_limit", 1)
    assert 0 < net.get_state()[0]["updates"] < 1000


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_fit_within_one_long_sequence(threads):
    net = nn.Sequential(1, [nn.LSTM(512), nn.Last(), nn.Dense(1)])
    X, before = np.ones((16, 6000, 1), np.float32), net.flat_parameters.copy()
    with pybp.config(threads=threads):
        assert_answers_ctrl_c(lambda: net.fit(X, np.ones(16)))
        assert_answers_ctrl_c(lambda: net.predict(np.broadcast_to(X[:, :1], (16, 10**7, 1))))
    np.testing.assert_array_equal(net.flat_parameters, before)


def test_divergence_keeps_the_last_good_weights():
    net = nn.Sequential(5, [nn.RNN(8, "identity"), nn.Dense(1, "identity")], seed=0)
    X, y, lengths = problem(net, 64, time=50)
    before = net.flat_parameters.copy()
    with pytest.raises(nn.DivergenceError):
        net.fit(X, y, batch_size=4, optimizer=nn.SGD(10), lengths=lengths)
    np.testing.assert_array_equal(net.flat_parameters, before)


@pytest.mark.parametrize("name", LAYERS)
def test_training_resumes_bit_for_bit_from_a_file_or_a_pickle(name, tmp_path):
    net, whole = network(name), network(name)
    X, y, lengths = problem(net, 9)
    settings = {"batch_size": 4, "lengths": lengths, "truncate": 4}
    whole.fit(X, y, 3, **settings)
    net.fit(X, y, 1, **settings)
    net.save(tmp_path / "net.safetensors")
    for twin in (nn.load(tmp_path / "net.safetensors"), pickle.loads(pickle.dumps(net))):
        twin.fit(X, y, 2, **settings)
        assert_same_state(twin, whole)


@pytest.mark.parametrize("seed", [0, *(pytest.param(i, marks=pytest.mark.slow) for i in (1, 2, 3))])
@pytest.mark.parametrize(("time", "updates"), [(30, 3000), (100, 8000)])
def test_the_default_lstm_recalls_the_first_symbol(time, updates, seed):
    random = np.random.default_rng(seed)

    def task(rows):
        symbols = random.integers(8, size=(rows, time))
        return np.eye(8, dtype=np.uint8)[symbols], symbols[:, 0]

    net = nn.Sequential(8, [nn.LSTM(32), nn.Last(), nn.Dense(8, "softmax")], seed=seed)
    X, y = task(1000)
    for _ in range(updates // 250):
        net.fit(*task(250 * 32), batch_size=32, optimizer=nn.Adam(1e-2), clip_norm=1)
        accuracy = (net.predict(X).argmax(axis=1) == y).mean()
        if accuracy >= 0.95:
            break
    assert accuracy >= 0.95
