"""Ready-made networks."""

from collections.abc import Iterable

from numpy.typing import DTypeLike

from pybp.nn._settings import fraction
from pybp.nn.layers import Dense, Dropout, Layer
from pybp.nn.network import Sequential
from pybp.nn.optimizers import SGD
from pybp.nn.sequence_layers import LSTM, Embedding, Last, Segments


class MLP(Sequential):
    """A multilayer perceptron: a `Sequential` of `Dense` layers.

    Args:
        sizes: The widths of the input, of any hidden layers, and of the output.
        activation: That of the hidden layers.
        output: The output layer's activation.
        dropout: If above zero, a `Dropout` layer with this rate follows each hidden layer.

    The other arguments are those of `Sequential`.

    >>> MLP([784, 128, 10], activation="relu", output="softmax").parameters["1.weight"].shape
    (128, 10)
    """

    def __init__(
        self,
        sizes: Iterable[int],
        activation: str = "sigmoid",
        output: str = "sigmoid",
        *,
        dropout: float = 0.0,
        loss: str | None = None,
        dtype: DTypeLike = "float32",
        input_scale: float = 1.0,
        seed: int | None = None,
    ) -> None:
        widths = list(sizes) if isinstance(sizes, Iterable) else [sizes]
        if len(widths) < 2:
            raise ValueError(f"sizes must list at least the inputs and the outputs; got {sizes}")
        Dense(1, activation)  # Checks the name even if there is no hidden layer.
        after_hidden = [Dropout(dropout)] if fraction("dropout", dropout) else []
        layers: list[Layer] = []
        for width in widths[1:-1]:
            layers += [Dense(width, activation), *after_hidden]
        layers.append(Dense(widths[-1], output))
        super().__init__(
            widths[0], layers, loss=loss, dtype=dtype, input_scale=input_scale, seed=seed
        )


class HierarchicalLSTM(Sequential):
    """One LSTM reads each sentence, and a second reads the first's final outputs (Li et al., 2015).

    A gradient then crosses words + sentences steps, where a flat LSTM's crosses their product.
    X is (rows, sentences, words, inputs), and `lengths` counts the words of each sentence.

    Args:
        sizes: The widths of the input, of the two LSTMs, and of the output.
        output: The output layer's activation.
        segment: If given, X is (rows, time, inputs), and is cut into sentences of this many steps.
        embedding: If given, the width of an `Embedding`: X holds tokens below `sizes[0]`.

    The other arguments are those of `Sequential`.

    >>> import numpy as np
    >>> net = HierarchicalLSTM([8, 16, 16, 3], "softmax")
    >>> net.predict(np.zeros((2, 3, 5, 8)), lengths=[[5, 2, 4], [3, 0, 0]]).shape
    (2, 3)
    """

    def __init__(
        self,
        sizes: Iterable[int],
        output: str = "sigmoid",
        *,
        segment: int | None = None,
        embedding: int | None = None,
        loss: str | None = None,
        dtype: DTypeLike = "float32",
        input_scale: float = 1.0,
        seed: int | None = None,
    ) -> None:
        widths = list(sizes) if isinstance(sizes, Iterable) else [sizes]
        if len(widths) != 4:
            raise ValueError(f"sizes must list the inputs, two LSTMs and the outputs; got {sizes}")
        inputs, lower, upper, outputs = widths
        layers: list[Layer] = [] if embedding is None else [Embedding(embedding)]
        if segment is not None:
            layers.append(Segments(segment))
        layers += [LSTM(lower), Last(), LSTM(upper), Last(), Dense(outputs, output)]
        super().__init__(inputs, layers, loss=loss, dtype=dtype, input_scale=input_scale, seed=seed)


class Perceptron(Sequential):
    """Rosenblatt's perceptron (1958): y = 1 if x W + b > 0, else 0, and W += rate · xᵀ (t − y).

    It starts from zero weights. By default `fit` takes one sample at a time, with `SGD(1.0)`.

    >>> X, both = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> net = Perceptron(2, seed=0)
    >>> history = net.fit(X, both, epochs=30)
    >>> net.predict(X).ravel().tolist()
    [0.0, 0.0, 0.0, 1.0]
    """

    _default_batch_size = 1
    _default_optimizer = SGD(1.0)

    def __init__(
        self,
        inputs: int,
        outputs: int = 1,
        *,
        dtype: DTypeLike = "float32",
        seed: int | None = None,
    ) -> None:
        super().__init__(inputs, [Dense(outputs, "step")], dtype=dtype, seed=seed)
        self.flat_parameters[...] = 0


class LMS(Sequential):
    """Widrow and Hoff's least mean squares (1960): y = x W + b, and W += rate · xᵀ (t − y).

    It starts from zero weights. By default `fit` takes one sample at a time, with `SGD(0.01)`.

    >>> net = LMS(1, seed=0)
    >>> history = net.fit([[0], [1], [2]], [1, 3, 5], epochs=2000)
    >>> [round(value, 2) for value in net.flat_parameters.tolist()]
    [2.0, 1.0]
    """

    _default_batch_size = 1
    _default_optimizer = SGD(0.01)

    def __init__(
        self,
        inputs: int,
        outputs: int = 1,
        *,
        dtype: DTypeLike = "float32",
        seed: int | None = None,
    ) -> None:
        super().__init__(inputs, [Dense(outputs, "identity")], dtype=dtype, seed=seed)
        self.flat_parameters[...] = 0
