"""Neural networks, trained by back-propagation.

>>> import numpy as np
>>> from pybp import nn
>>> X = np.eye(8)
>>> net = nn.MLP([8, 20, 8], seed=0)
>>> history = net.fit(X, X, epochs=150, batch_size=1, optimizer=nn.SGD(0.1, momentum=0.9))
>>> bool(abs(net.predict(X) - X).max() < 0.02)
True
"""

from pybp.nn._sequences import pad
from pybp.nn._training import DivergenceError
from pybp.nn.files import load
from pybp.nn.history import History
from pybp.nn.layers import Dense, Dropout
from pybp.nn.models import LMS, MLP, HierarchicalLSTM, Perceptron
from pybp.nn.network import Sequential
from pybp.nn.optimizers import SGD, Adam
from pybp.nn.schedules import CosineDecay, ExponentialDecay, InverseDecay, Schedule, StepDecay
from pybp.nn.sequence_layers import LSTM, RNN, Embedding, Last, Segments

__all__ = [
    "LMS",
    "LSTM",
    "MLP",
    "RNN",
    "SGD",
    "Adam",
    "CosineDecay",
    "Dense",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "ExponentialDecay",
    "HierarchicalLSTM",
    "History",
    "InverseDecay",
    "Last",
    "Perceptron",
    "Schedule",
    "Segments",
    "Sequential",
    "StepDecay",
    "load",
    "pad",
]
