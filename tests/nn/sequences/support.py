"""Networks of sequences, and ragged problems for them."""

import numpy as np

from pybp import nn

# Each takes the width of its recurrent layers.
LAYERS = {
    "lstm-last": lambda n: [nn.LSTM(n, 3), nn.Last(), nn.Dense(3, "softmax")],
    "lstm-steps": lambda n: [nn.LSTM(n, 3), nn.Dense(3, "softmax")],
    "rnn-last": lambda n: [nn.RNN(n), nn.Last(), nn.Dense(4, "relu"), nn.Dense(1)],
    "stacked": lambda n: [
        *(nn.Dense(3, "tanh"), nn.LSTM(n, 3), nn.Dropout(0.2), nn.RNN(n, "relu")),
        nn.Dense(1, "identity"),
    ],
    "late-last": lambda n: [
        *(nn.Dropout(0.1), nn.RNN(n, "sigmoid"), nn.RNN(2, "identity"), nn.Dense(n, "tanh")),
        *(nn.Last(), nn.Dense(2, "identity")),
    ],
    "tokens": lambda n: [nn.Embedding(n), nn.LSTM(3, 3), nn.Dense(5, "softmax")],
    "stateless": lambda n: [nn.Embedding(n), nn.Dropout(0.2), nn.Dense(2)],
    "sentences": lambda n: [
        *(nn.Embedding(2), nn.LSTM(n, 3), nn.Last(), nn.Dropout(0.2), nn.LSTM(3, 3), nn.Last()),
        nn.Dense(3, "softmax"),
    ],
    "sentence-steps": lambda n: [nn.RNN(3), nn.Dropout(0.2), nn.Last(), nn.LSTM(n, 3), nn.Dense(2)],
    "segments": lambda n: [nn.Segments(3), nn.LSTM(n, 3), nn.Last(), nn.RNN(n), nn.Dense(2)],
}


def network(name, units=3, dtype="float64"):
    """Its biases are not zero, so that a fault in them shows."""
    net = nn.Sequential(5, LAYERS[name](units), dtype=dtype, seed=0)
    for key, values in net.parameters.items():
        if key.endswith("bias"):
            values += np.random.default_rng(0).uniform(-0.3, 0.3, values.shape)
    return net


def problem(net, rows, time=7, ragged=True):
    """X, y and lengths. The padding of X and y holds NaN, or −1 among integers."""
    random, architecture = np.random.default_rng(1), net._architecture
    nested = len(architecture.time_axes) == 2
    shape = (rows, time, 4) if nested else (rows, time)
    steps = lengths = random.integers(1, time + 1, rows) if ragged else np.full(rows, time)
    if nested:
        words = random.integers(1, 5, (rows, time)) if ragged else 4
        lengths = words * (np.arange(time) < steps[:, None])
    real = np.arange(shape[-1]) < lengths[..., None]
    if architecture.reads_tokens:
        X = np.where(real, random.integers(net.inputs, size=shape), -1)
    else:
        X = np.where(real[..., None], random.normal(size=(*shape, net.inputs)), np.nan)
        X = X.astype(net.dtype)

    real = np.ones(rows, bool)
    if architecture.has_step_outputs:
        real = np.arange(0, time, architecture.segment or 1) < steps[:, None]
    if net.output_activation == "softmax":
        y = np.where(real, random.integers(net.outputs, size=real.shape), -1)
    else:
        y = np.where(real[..., None], random.random((*real.shape, net.outputs)), np.nan)
    return X, y, lengths if ragged else None
