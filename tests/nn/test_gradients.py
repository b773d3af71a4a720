import numpy as np
import pytest
import scipy.sparse

from pybp import nn
from tests.nn.support import HEADS, HIDDEN, assert_matches_finite_differences, mlp, problem

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize(("output", "loss"), HEADS)
def test_every_loss_matches_finite_differences(output, loss):
    net = mlp([3, 4, 3], output=output, loss=loss, dtype="float64")
    assert_matches_finite_differences(net, *problem(net, 5))


@pytest.mark.parametrize("activation", [*HIDDEN, "exp"])
def test_every_hidden_activation_matches_finite_differences(activation):
    net = mlp([3, 4, 3, 2], activation, dtype="float64")
    assert_matches_finite_differences(net, *problem(net, 5))


def test_weights_l2_and_dropout_match_finite_differences():
    layers = [nn.Dropout(0.2), nn.Dense(6, "tanh"), nn.Dropout(0.5), nn.Dense(3, "softmax")]
    net = nn.Sequential(4, layers, dtype="float64", input_scale=0.5, seed=0)
    X, y = problem(net, 7)
    settings = {"sample_weight": np.arange(7), "class_weight": {1: 3}, "l2": 0.1}
    assert_matches_finite_differences(net, X, y, dropout=True, **settings)
    assert net.gradients(X, y, dropout=True)[0] != net.gradients(X, y)[0]


def test_sparse_first_layer_matches_finite_differences():
    net = mlp([6, 4, 3], dtype="float64")
    X, y = problem(net, 5)
    assert_matches_finite_differences(net, scipy.sparse.csr_array(X * (X > 0)), y)


def test_one_sample_takes_the_textbook_step():
    net = mlp([3, 4, 2], "sigmoid", "sigmoid", loss="squared_error", dtype="float64")
    (x,), (t,) = problem(net, 1)
    w1, b1, w2, b2 = (values.copy() for values in net.parameters.values())
    y = 1 / (1 + np.exp(-(x @ w1 + b1)))
    z = 1 / (1 + np.exp(-(y @ w2 + b2)))
    output_delta = (t - z) * z * (1 - z)
    hidden_delta = y * (1 - y) * (w2 @ output_delta)

    history = net.fit(x, t, batch_size=1, optimizer=nn.SGD(5))

    assert history.loss == pytest.approx([((t - z) ** 2).sum() / 2])
    np.testing.assert_allclose(net.parameters["0.weight"], w1 + 5 * np.outer(x, hidden_delta))
    np.testing.assert_allclose(net.parameters["0.bias"], b1 + 5 * hidden_delta)
    np.testing.assert_allclose(net.parameters["1.weight"], w2 + 5 * np.outer(y, output_delta))
    np.testing.assert_allclose(net.parameters["1.bias"], b2 + 5 * output_delta)


@pytest.mark.parametrize("output", ["sigmoid", "softmax"])
def test_cross_entropy_stays_exact_where_the_output_saturates(output):
    net = nn.MLP([1, 2], output=output)
    net.parameters["0.weight"] = [[500, -500]]
    loss, gradients = net.gradients([[1]], [[0, 1]])
    assert loss == pytest.approx(1000)
    np.testing.assert_allclose(gradients["0.bias"], [1, -1])


def test_a_whole_sample_weight_equals_repeating_the_row():
    net = mlp([3, 4, 3], dtype="float64")
    X, y = problem(net, 4)
    counts = [2, 0, 1, 3]
    loss, gradients = net.gradients(X, y, sample_weight=counts)
    expected_loss, expected = net.gradients(X.repeat(counts, axis=0), y.repeat(counts))
    assert loss == pytest.approx(expected_loss)
    assert net.evaluate(X, y, sample_weight=counts) == pytest.approx(expected_loss)
    np.testing.assert_allclose(gradients["0.weight"], expected["0.weight"])


def test_labels_equal_their_one_hot_rows():
    net = mlp([3, 20])
    X, y = problem(net, 9)
    np.testing.assert_equal(net.gradients(X, y), net.gradients(X, np.eye(20)[y]))
