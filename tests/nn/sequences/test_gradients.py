"""Outputs and gradients agree with PyTorch, finite differences and the reference."""

import numpy as np
import pytest

import pybp
from pybp import nn
from tests.nn.sequences.support import LAYERS, network, problem
from tests.nn.support import (
    OPTIMIZERS,
    assert_close,
    assert_fit_matches_reference,
    assert_matches_finite_differences,
    assert_passes_match_reference,
    assert_same_state,
)


class TorchTwin:
    """The same network in PyTorch, for one unpadded sample at a time."""

    def __init__(self, net):
        self.torch = torch = pytest.importorskip("torch")
        self.net = net
        self.parameters = {
            k: torch.tensor(v, requires_grad=True) for k, v in net.parameters.items()
        }

    def recur(self, index, x, state=None):
        layer, modules = self.net.layers[index], self.torch.nn
        if layer.kind == "lstm":
            module = modules.LSTM(x.shape[-1], layer.units)
        else:
            module = modules.RNN(x.shape[-1], layer.units, nonlinearity=layer.activation)
        weights = {
            "weight_ih_l0": self.parameters[f"{index}.weight"].T,
            "weight_hh_l0": self.parameters[f"{index}.recurrent_weight"].T,
            "bias_ih_l0": self.parameters[f"{index}.bias"],
            "bias_hh_l0": 0 * self.parameters[f"{index}.bias"],
        }
        return self.torch.func.functional_call(module.double(), weights, (x, state))

    def dense(self, index, x):
        return x @ self.parameters[f"{index}.weight"] + self.parameters[f"{index}.bias"]

    def assert_agrees(self, outputs, X, y, lengths, **settings):
        """`outputs` are PyTorch's for each sample, to be scored by squared error."""
        predicted, total = self.net.predict(X, lengths=lengths), 0
        for ours, theirs, target in zip(predicted, outputs, y, strict=True):
            assert_close(ours[: len(theirs)], theirs.detach().numpy(), "float64")
            total += ((theirs - self.torch.tensor(target[: len(theirs)])) ** 2).sum() / 2 / len(X)
        total.backward()
        loss, gradients = self.net.gradients(X, y, lengths=lengths, **settings)
        assert_close(loss, total.item(), "float64")
        for name, values in self.parameters.items():
            assert_close(gradients[name], values.grad.numpy(), "float64")


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("layer", [nn.LSTM(11, 3), nn.RNN(11), nn.RNN(11, "relu")], ids=repr)
def test_stacked_layers_match_pytorch(backend, layer, last):
    layers = [layer, layer, *[nn.Last()] * last, nn.Dense(2, "identity")]
    net = nn.Sequential(5, layers, dtype="float64", seed=0)
    (X, y, lengths), twin = problem(net, 4), TorchTwin(net)
    outputs = []
    for x, length in zip(X, lengths, strict=True):
        h = twin.recur(1, twin.recur(0, twin.torch.tensor(x[:length]))[0])[0]
        outputs.append(twin.dense(len(layers) - 1, h[-1] if last else h))
    twin.assert_agrees(outputs, X, y, lengths)


def test_the_hierarchical_model_matches_pytorch(backend):
    net = nn.HierarchicalLSTM([9, 5, 6, 2], "identity", embedding=3, dtype="float64", seed=0)
    (X, y, lengths), twin = problem(net, 3, time=4), TorchTwin(net)
    outputs = []
    for document, counts in zip(X, lengths, strict=True):
        words = [twin.parameters["0.weight"][s[:n]] for s, n in zip(document, counts, strict=True)]
        sentences = twin.torch.stack([twin.recur(1, x)[0][-1] for x in words if len(x)])
        outputs.append(twin.dense(5, twin.recur(3, sentences)[0][-1]))
    twin.assert_agrees(outputs, X, y, lengths)


@pytest.mark.parametrize("last", [False, True])
def test_truncation_matches_pytorch_with_a_detached_state(backend, last):
    layers = [nn.LSTM(4), *[nn.Last()] * last, nn.Dense(2, "identity")]
    net = nn.Sequential(5, layers, dtype="float64", seed=0)
    (X, y, lengths), twin = problem(net, 4, time=10), TorchTwin(net)
    outputs = []
    for x, length in zip(X, lengths, strict=True):
        edges = range(length % 3 or 3, length, 3) if last else range(3, length, 3)
        state, steps = None, []
        for window in np.split(x[:length], list(edges)):
            h, state = twin.recur(0, twin.torch.tensor(window), state)
            state = tuple(part.detach() for part in state)
            steps += h
        outputs.append(twin.dense(len(layers) - 1, steps[-1] if last else twin.torch.stack(steps)))
    twin.assert_agrees(outputs, X, y, lengths, truncate=3)


@pytest.mark.parametrize("name", LAYERS)
def test_gradients_match_finite_differences(name):
    net = network(name)
    X, y, lengths = problem(net, 3)
    assert_matches_finite_differences(
        net, X, y, lengths=lengths, dropout=True, l2=0.1, sample_weight=[1, 2, 0.5]
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", LAYERS)
def test_passes_match_the_reference(isa, name, dtype):
    for units, rows, ragged in [(1, 1, True), (16, 3, False), (21, 70, True), (67, 9, True)]:
        net = network(name, units, dtype)
        X, y, lengths = problem(net, rows, ragged=ragged)
        assert_passes_match_reference(net, X, y, lengths=lengths, dropout=True)


@pytest.mark.parametrize("name", ["lstm-last", "stacked", "sentences", "segments"])
def test_many_long_sequences_match_the_reference(name):
    """They take several chunks, and prediction several windows."""
    net = network(name, 9)
    for rows, time in [(600, 4), (20, 150)]:
        X, y, lengths = problem(net, rows, time)
        assert_passes_match_reference(net, X, y, lengths=lengths, dropout=True)
        loss = net.gradients(X, y, lengths=lengths)[0]
        assert_close(net.evaluate(X, y, lengths=lengths), loss, "float64")


@pytest.mark.parametrize("truncate", [None, 2])
@pytest.mark.parametrize("name", LAYERS)
def test_fit_matches_the_reference(name, truncate):
    net = network(name, 9)
    X, y, lengths = problem(net, 11)
    settings = {"lengths": lengths, "truncate": truncate, "gradient_norms": True}
    for optimizer, extra in zip(
        OPTIMIZERS,
        [
            {"batch_size": 1, "shuffle": False},
            {"batch_size": 4, "clip_norm": 0.5, "sample_weight": np.arange(11)},
            {"batch_size": None, "clip_value": 0.01},
            {"batch_size": 5, "l2": 0.1, "epochs": 2},
        ],
        strict=True,
    ):
        assert_fit_matches_reference(net, X, y, optimizer=optimizer, **settings, **extra)


def test_a_truncated_batch_of_several_chunks_matches_the_reference():
    net = network("lstm-steps")
    X, y, lengths = problem(net, 600)
    lengths[:300] = 1  # The first chunk has nothing left for the later windows.
    assert_fit_matches_reference(
        net, X, y, lengths=lengths, truncate=3, batch_size=None, shuffle=False
    )


@pytest.mark.parametrize("truncate", [None, 5])
@pytest.mark.parametrize("name", ["lstm-last", "stacked", "tokens", "sentences", "segments"])
def test_one_and_four_threads_give_the_same_bits(name, truncate):
    nets, results = [], []
    for threads in (1, 4):
        net = network(name, 70, "float32")
        X, y, lengths = problem(net, 100, time=30)
        with pybp.config(threads=threads):
            history = net.fit(X, y, 1, 64, lengths=lengths, truncate=truncate, clip_norm=1)
            gradients = net.gradients(X, y, lengths=lengths, truncate=truncate)
            scores = net.predict(X, lengths=lengths), net.evaluate(X, y, lengths=lengths)
        nets.append(net)
        results.append((history.loss, gradients, scores))
    assert_same_state(*nets)
    np.testing.assert_equal(*results)
