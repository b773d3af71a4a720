"""Networks learn what they are known to learn."""

import numpy as np
import pytest

from pybp import nn
from tests.nn.support import fashion_mnist

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = [0, 1, 1, 0]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("loss", "bound"), [("squared_error", 0.15), ("cross_entropy", 0.02)])
def test_8_20_8_learns_the_identity(seed, loss, bound):
    X = np.eye(8)
    net = nn.MLP([8, 20, 8], loss=loss, seed=seed)
    net.fit(X, X, epochs=150, batch_size=1, optimizer=nn.SGD(0.1, momentum=0.9))
    assert np.abs(net.predict(X) - X).max() < bound


@pytest.fixture(scope="module")
def fashion():
    return fashion_mnist("train"), fashion_mnist("t10k")


def accuracy(net, X, y):
    return (net.predict(X).argmax(axis=1) == y).mean()


def test_784_128_10_reaches_85_5_percent_on_fashion_mnist_in_either_precision(fashion):
    train, test = fashion
    accuracies = []
    for precision in ("float32", "bfloat16"):
        net = nn.MLP([784, 128, 10], "sigmoid", "softmax", input_scale=1 / 255, seed=0)
        net.fit(*train, epochs=5, batch_size=128, optimizer=nn.Adam(1e-3), precision=precision)
        accuracies.append(accuracy(net, *test))
    assert min(accuracies) >= 0.855
    assert np.ptp(accuracies) <= 0.003


def test_784_256_128_100_10_reaches_88_3_percent_on_fashion_mnist(fashion):
    train, test = fashion
    net = nn.MLP([784, 256, 128, 100, 10], "relu", "softmax", input_scale=1 / 255, seed=0)
    net.fit(*train, epochs=8, batch_size=128, optimizer=nn.Adam(2e-3, schedule=nn.CosineDecay(8)))
    assert accuracy(net, *test) >= 0.883


@pytest.mark.usefixtures("backend")
def test_perceptron_follows_rosenblatts_rule():
    X = np.random.default_rng(0).integers(-5, 6, (30, 3))
    y = X @ [2, -1, 1] > 1
    weight, bias = np.zeros(3), 0
    for x, target in zip(X, y, strict=True):
        error = int(target) - int(x @ weight + bias > 0)
        weight, bias = weight + error * x, bias + error
    net = nn.Perceptron(3)
    net.fit(X, y, shuffle=False)
    np.testing.assert_array_equal(net.flat_parameters, [*weight, bias])
    net.fit(X, y, epochs=50, shuffle=False)
    np.testing.assert_array_equal(net.predict(X)[:, 0], y)


@pytest.mark.usefixtures("backend")
def test_lms_follows_the_widrow_hoff_rule():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(30, 3)), random.normal(size=30)
    weight, bias = np.zeros(3), 0
    for x, target in zip(X, y, strict=True):
        error = target - (x @ weight + bias)
        weight, bias = weight + 0.01 * error * x, bias + 0.01 * error
    net = nn.LMS(3, dtype="float64")
    net.fit(X, y, shuffle=False)
    np.testing.assert_allclose(net.flat_parameters, [*weight, bias])


def test_xor_needs_a_hidden_layer():
    def solves(net, **settings):
        net.fit(CORNERS, XOR, epochs=1000, **settings)
        return (net.predict(CORNERS)[:, 0] > 0.5).tolist() == XOR

    assert not solves(nn.Perceptron(2, seed=0))
    assert not solves(nn.LMS(2, seed=0))
    assert solves(nn.MLP([2, 8, 1], "tanh", seed=0), optimizer=nn.Adam(0.05))


def test_gradients_vanish_in_a_deep_sigmoid_network():
    random = np.random.default_rng(0)
    net = nn.MLP([16] * 40, seed=0)
    history = net.fit(random.normal(size=(32, 16)), random.random((32, 16)), gradient_norms=True)
    assert 0 < history.gradient_norms[0][0] < 1e-20 * history.gradient_norms[38][0]


@pytest.mark.parametrize(("activation", "fan"), [("tanh", 300), ("relu", 200)])
def test_weights_start_glorot_uniform_or_he_for_relu(activation, fan):
    parameters = nn.MLP([200, 100, 2], activation, seed=0).parameters
    assert np.abs(parameters["0.weight"]).max() == pytest.approx(np.sqrt(6 / fan), rel=1e-3)
    assert not parameters["0.bias"].any()
