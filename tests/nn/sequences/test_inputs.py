"""Sequences are read in any form, and bad ones are refused with the cause."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse

from pybp import nn
from tests.nn.sequences.support import network, problem


def test_any_layout_and_type_gives_the_same_result():
    net = network("lstm-steps", dtype="float32")
    series = np.random.default_rng(0).integers(3, size=(20, 5))
    X = np.lib.stride_tricks.sliding_window_view(series, 6, axis=0).swapaxes(1, 2)
    y, lengths = X[:, :, 0], np.arange(15) % 6 + 1
    expected = net.gradients(np.ascontiguousarray(X, np.float32), y.copy(), lengths=lengths)
    backwards = X[::-1, ::-1].copy()[::-1, ::-1]
    for form in (X, X.tolist(), np.asfortranarray(X), X.astype("u1"), X.astype(">f2"), backwards):
        for counts in (lengths.tolist(), lengths.astype("u1"), lengths.astype(float)):
            np.testing.assert_equal(net.gradients(form, y, lengths=counts), expected)


def test_no_rows_give_no_outputs(backend):
    assert network("lstm-steps").predict(np.zeros((0, 4, 5))).shape == (0, 4, 3)
    assert network("sentences").predict(np.zeros((0, 4, 2), int)).shape == (0, 3)


def test_pad_makes_what_predict_takes():
    net, documents = network("sentences"), [[[1, 2, 3], [4]], [[2, 2]]]
    X, lengths = nn.pad(documents, nested=True)
    np.testing.assert_allclose(net.predict(X, lengths=lengths)[1], net.predict(documents[1]))
    with pytest.raises(ValueError, match=r"shape \(0,\) for sequence 1"):
        nn.pad([[1], []])


@pytest.mark.parametrize(
    ("name", "lengths", "message"),
    [
        ("lstm-last", [1, 0], "from 1 to 3; got 0 in row 1"),
        ("lstm-last", [4, 1], "from 1 to 3; got 4 in row 0"),
        ("lstm-last", [1, 1.5], "got 1.5 in row 1"),
        ("lstm-last", [1, np.nan], "got nan in row 1"),
        ("lstm-last", [True, True], "got booleans"),
        ("lstm-last", [1], r"shape \(2,\); got \(1,\)"),
        ("sentences", [1, 2], r"shape \(2, 3\); got \(2,\)"),
        ("sentences", [[1, 1, 1], [1, 5, 0]], "from 0 to 4; got 5 in row 1"),
        ("sentences", [[1, 1, 1], [1, 0, 1]], "zeros only after the last; .* in row 1"),
        ("sentences", [[0, 0, 0], [1, 0, 0]], "at least one sentence.* in row 0"),
    ],
)
def test_bad_lengths_are_refused(name, lengths, message):
    net = network(name)
    with pytest.raises(ValueError, match=message):
        net.predict(problem(net, 2, time=3, ragged=False)[0], lengths=lengths)


@pytest.mark.parametrize(
    ("name", "array", "value", "message"),
    [
        ("lstm-last", 0, np.nan, "X must be finite .* NaN in row 2, step 0, column 0"),
        ("segments", 0, np.inf, "X must be finite .* inf in row 2, step 0"),
        ("sentence-steps", 0, np.nan, "NaN in row 2, sentence 0, word 0"),
        ("tokens", 0, 5, "tokens must be whole numbers from 0 to 4; got 5 in row 2, step 0"),
        ("tokens", 1, -1, "labels .* got -1 in row 2, step 0"),
        ("stacked", 1, np.nan, "y must be finite .* NaN in row 2, step 0"),
        ("segments", 1, 7, "between 0 and 1; got 7.0 in row 2, step 0"),
    ],
)
def test_a_bad_value_is_refused_with_its_place(backend, name, array, value, message):
    net = network(name)
    X, y, lengths = data = problem(net, 4)
    data[array][2, 0] = value
    before = net.flat_parameters.copy()
    with pytest.raises(ValueError, match=message):
        net.fit(X, y, lengths=lengths)
    np.testing.assert_array_equal(net.flat_parameters, before)
    if array == 0:
        with pytest.raises(ValueError, match=message):
            net.predict(X, lengths=lengths)


def test_padded_training_data_needs_the_lengths_of_the_validation_data():
    net = network("lstm-last")
    X, y, _ = problem(net, 4, ragged=False)
    with pytest.raises(ValueError, match="validation_data needs validation_lengths"):
        net.fit(X, y, lengths=[1, 2, 3, 7], validation_data=(X, y))


@pytest.mark.parametrize("name", ["lstm-last", "rnn-last", "late-last", "segments"])
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_saturated_gates_do_not_hide_an_infinite_input(backend, name, value):
    net = network(name)
    X, y, _ = problem(net, 4, ragged=False)
    X[2, 0, 1] = value
    before = net.flat_parameters.copy()
    # With one output a sequence, no gradient flows into the first window.
    for call in (net.evaluate, partial(net.fit, truncate=2), partial(net.gradients, truncate=2)):
        with pytest.raises(ValueError, match="inf in row 2, step 0, column 1"):
            call(X, y)
    np.testing.assert_array_equal(net.flat_parameters, before)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([nn.Dense(3), nn.Embedding(3)], "Embedding must be the first"),
        ([nn.LSTM(3), nn.Segments(2), nn.Last()], "Segments must come once, before"),
        ([nn.Segments(2), nn.LSTM(3)], "with a Last after it"),
        ([nn.LSTM(3), nn.Last()] * 3, "at most two time axes; got 3"),
        ([nn.LSTM(2**20)], "at most 2,147,483,647 parameters"),
    ],
)
def test_a_bad_list_of_layers_is_refused(layers, message):
    with pytest.raises(ValueError, match=message):
        nn.Sequential(5, [*layers, nn.Dense(1)])


STEPS, FLAT, X = network("lstm-steps"), nn.MLP([5, 1]), np.zeros((2, 4, 5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: STEPS.predict(X[..., :4]), r"\(rows, time, 5\); got \(2, 4, 4\)"),
        (lambda: STEPS.predict(X[:, :0]), "must have 1 to"),
        (lambda: STEPS.predict([X[0], X[1, :2]]), "nn.pad"),
        (lambda: STEPS.predict(scipy.sparse.eye(5)), "no sparse X"),
        (lambda: STEPS.fit(X, [0, 1]), r"\(2, 4, 3\), or \(2, 4\); got \(2,\).*nn.Last"),
        (lambda: STEPS.fit(X, X[..., 0], truncate=0), "truncate must be at least 1"),
        (lambda: STEPS.fit(X, X[..., 0], sample_weight=[1]), r"\(2,\) or \(2, 4\); got \(1,\)"),
        (lambda: STEPS.step(X), r"one step, of the shape \(rows, 5\)"),
        (lambda: STEPS.step(X[:, 0], np.zeros((3, 6))), r"shape \(2, 6\); got \(3, 6\)"),
        (lambda: STEPS.step(X[0, 0], np.full(6, np.inf)), "state must be finite"),
        (lambda: STEPS.step(X[0, 0] + np.inf), "X must be finite"),
        (lambda: network("tokens").step(np.array([5])), "tokens must be whole numbers"),
        (lambda: network("tokens").predict([[0.5]]), "tokens must be whole numbers"),
        (lambda: network("segments").advance(X), "whole segments of 3 steps; got 4"),
        (lambda: FLAT.predict(X[0], lengths=[1] * 4), "lengths is for networks with"),
        (lambda: FLAT.fit(X[0], X[0, :, 0], truncate=2), "truncate is for networks with"),
        (lambda: FLAT.step(X[0]), "no state"),
        (lambda: nn.HierarchicalLSTM([5, 2, 2, 1], embedding=2, input_scale=2), "1 for tokens"),
    ],
)
def test_a_bad_call_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
