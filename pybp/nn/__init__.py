"""Neural networks, trained by back-propagation.

>>> import numpy as np
>>> from pybp import nn
>>> X = np.eye(8)
>>> net = nn.MLP([8, 20, 8], seed=0)
>>> history = net.fit(X, X, epochs=150, batch_size=1, optimizer=nn.SGD(0.1, momentum=0.9))
>>> bool(abs(net.predict(X) - X).max() < 0.02)
True
"""

from pybp.nn._training import DivergenceError
from pybp.nn.files import load
from pybp.nn.history import History
from pybp.nn.layers import Dense, Dropout
from pybp.nn.models import LMS, MLP, Perceptron
from pybp.nn.network import Sequential
from pybp.nn.optimizers import SGD, Adam
from pybp.nn.schedules import CosineDecay, ExponentialDecay, InverseDecay, Schedule, StepDecay

__all__ = [
    "LMS",
    "MLP",
    "SGD",
    "Adam",
    "CosineDecay",
    "Dense",
    "DivergenceError",
    "Dropout",
    "ExponentialDecay",
    "History",
    "InverseDecay",
    "Perceptron",
    "Schedule",
    "Sequential",
    "StepDecay",
    "load",
]
