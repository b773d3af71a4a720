"""Small problems and comparisons for the network tests."""

import copy
import functools

import numpy as np
import pytest

from examples import _fashion_mnist
from pybp import nn
from tests.support import on_reference

# Every pair of an output activation and a loss.
HEADS = [
    ("sigmoid", "cross_entropy"),
    ("softmax", "cross_entropy"),
    ("exp", "poisson"),
    ("step", "perceptron"),
    *(
        (name, "squared_error")
        for name in ["sigmoid", "softmax", "tanh", "relu", "identity", "exp"]
    ),
]
HIDDEN = ["sigmoid", "tanh", "relu", "identity", "softmax"]
OPTIMIZERS = [
    nn.SGD(0.05),
    nn.SGD(0.05, momentum=0.9),
    nn.SGD(0.05, momentum=0.9, nesterov=True, weight_decay=0.1),
    nn.Adam(0.01, epsilon=1e-3, weight_decay=0.1),
]

# Relative to an array's largest element. The back ends add up to a few hundred terms in different
# orders, through a few layers and some tens of updates: about 200 roundings' worth.
TOLERANCE = {"float32": 2.5e-5, "float64": 5e-14}


def problem(net, rows, seed=0):
    """Random inputs, and targets that suit the network's output."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, net.inputs)).astype(net.dtype)
    if net.output_activation == "softmax":
        return X, random.integers(net.outputs, size=rows)
    return X, random.random((rows, net.outputs)).astype(net.dtype)


def mlp(sizes, activation="tanh", output="softmax", seed=0, **settings):
    """A network whose biases are not zero, so that a fault in them shows."""
    net = nn.MLP(sizes, activation, output, seed=seed, **settings)
    for name, values in net.parameters.items():
        if name.endswith("bias"):
            values[...] = np.random.default_rng(seed).uniform(-0.3, 0.3, values.shape)
    return net


def assert_close(actual, expected, dtype):
    scale = max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE[str(dtype)] * scale)


def assert_same_state(first, second):
    (description, arrays), (other_description, other_arrays) = first.get_state(), second.get_state()
    assert description == other_description
    np.testing.assert_equal(arrays, other_arrays)


def assert_passes_match_reference(net, X, y, **settings):
    predict = functools.partial(net.predict, X, lengths=settings.get("lengths"))
    assert_close(predict(), on_reference(predict), net.dtype)
    loss, gradients = net.gradients(X, y, **settings)
    expected_loss, expected = on_reference(net.gradients, X, y, **settings)
    assert_close(loss, expected_loss, net.dtype)
    for name in net.parameters:
        assert_close(gradients[name], expected[name], net.dtype)


def assert_fit_matches_reference(net, X, y, **settings):
    twin = copy.deepcopy(net)
    history = net.fit(X, y, **settings)
    expected = on_reference(twin.fit, X, y, **settings)
    assert_close(history.loss, expected.loss, net.dtype)
    assert history.gradient_norms.keys() == expected.gradient_norms.keys()
    for index, norms in history.gradient_norms.items():
        assert_close(norms, expected.gradient_norms[index], net.dtype)
    (description, arrays), (twin_description, twin_arrays) = net.get_state(), twin.get_state()
    assert description == twin_description
    for name, values in arrays.items():
        assert_close(values, twin_arrays[name], net.dtype)


def assert_matches_finite_differences(net, X, y, **settings):
    gradients = net.gradients(X, y, **settings)[1]
    step = 1e-6
    for name, values in net.parameters.items():
        expected = np.empty_like(values)
        for index in np.ndindex(values.shape):
            middle = values[index]
            values[index] = middle + step
            above = net.gradients(X, y, **settings)[0]
            values[index] = middle - step
            below = net.gradients(X, y, **settings)[0]
            values[index] = middle
            expected[index] = (above - below) / (2 * step)
        np.testing.assert_allclose(gradients[name], expected, rtol=1e-6, atol=1e-8, err_msg=name)


def fashion_mnist(part):
    """The uint8 images, as rows, and the labels of the part "train" or "t10k"."""
    if not _fashion_mnist.FOLDER.is_dir():
        pytest.skip(_fashion_mnist.MISSING)
    return _fashion_mnist.load(part)
