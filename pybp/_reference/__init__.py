"""The textbook NumPy twin of every kernel. The extension ``pybp._native`` has the same names."""

from pybp._reference.ops import sigmoid, sigmoid_backward

__all__ = [
    "sigmoid",
    "sigmoid_backward",
]
