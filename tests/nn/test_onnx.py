"""Exported networks give the same outputs in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest

from pybp import nn
from pybp.nn import _onnx
from pybp.nn._architecture import LAYER_KINDS
from tests.nn.support import HIDDEN, assert_close, mlp, problem


def exported(net, folder):
    """A function that runs the exported network."""
    path = folder / "net.onnx"
    net.to_onnx(path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda X: session.run(["y"], {"X": X})[0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("hidden", "output"), [*zip(HIDDEN, reversed(HIDDEN), strict=True), ("relu", "exp")]
)
def test_onnxruntime_agrees_with_predict(tmp_path, dtype, hidden, output):
    net = mlp([5, 9, 7, 3], hidden, output, dtype=dtype, dropout=0.3, input_scale=1 / 3)
    run = exported(net, tmp_path)
    for rows in (1, 20):
        X = problem(net, rows)[0]
        assert run(X).dtype == dtype
        assert_close(run(X), net.predict(X), dtype)


def test_the_perceptron_does_not_fire_at_zero(tmp_path):
    net = nn.Perceptron(1)
    net.parameters["0.weight"] = 1
    assert exported(net, tmp_path)(np.float32([[-1], [0], [1]])).ravel().tolist() == [0, 0, 1]


def test_every_kind_of_layer_can_be_exported():
    assert _onnx.EXPORTERS.keys() == LAYER_KINDS.keys()


def test_a_network_too_large_for_onnx_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_onnx, "MAX_PARAMETER_BYTES", 11)
    with pytest.raises(ValueError, match="at most 11 bytes of parameters; got 12"):
        nn.MLP([2, 1]).to_onnx(tmp_path / "net.onnx")
    assert not list(tmp_path.iterdir())
