"""Stored networks of sequences still load, and exported ones run in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest

from pybp import nn
from tests.nn.sequences.support import LAYERS, network, problem
from tests.nn.support import assert_close
from tests.support import ROOT


@pytest.mark.parametrize(("ragged", "dtype"), [(False, "float32"), (True, "float32"), (True, "f8")])
@pytest.mark.parametrize("name", LAYERS)
def test_onnxruntime_agrees_with_predict(tmp_path, name, ragged, dtype):
    net, path = network(name, 6, dtype), tmp_path / "net.onnx"
    net.to_onnx(path, lengths=ragged)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    for rows, time in [(1, 1), (5, 7)]:
        X, _, lengths = problem(net, rows, time, ragged)
        [outputs] = session.run(["y"], {"X": X} | ({"lengths": lengths} if ragged else {}))
        expected = net.predict(X, lengths=lengths)
        assert (outputs.shape, outputs.dtype) == (expected.shape, expected.dtype)
        assert_close(outputs, expected, "float32")


def test_the_stored_network_loads_and_predicts_as_it_did():
    net = nn.load(ROOT / "tests" / "stored" / "sequences-1.safetensors")
    assert net.layers == (
        *(nn.Embedding(2), nn.Segments(2), nn.LSTM(3, 10), nn.Last(), nn.RNN(2, "tanh")),
        *(nn.Last(), nn.Dense(2, "identity")),
    )
    np.testing.assert_allclose(net.predict([0, 3, 1, 2, 2]), [1.251706, -0.995606], rtol=1e-5)
