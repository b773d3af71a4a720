"""Checks a list of layers, and lays their parameters out in one flat array."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybp import _checks
from pybp._network_records import Array, LayerSpec
from pybp.nn.layers import Dense, Dropout, Layer
from pybp.nn.sequence_layers import LSTM, RNN, Embedding, Last, Recurrent, Segments

MAX_PARAMETERS = 2**31 - 1
LAYER_KINDS: dict[str, type[Layer]] = {
    layer.kind: layer for layer in (Dense, Dropout, Embedding, RNN, LSTM, Last, Segments)
}

# The losses that each output activation allows. The first is its default.
_LOSSES = {
    "sigmoid": ("cross_entropy", "squared_error"),
    "softmax": ("cross_entropy", "squared_error"),
    "exp": ("poisson", "squared_error"),
    "step": ("perceptron",),
}


class Architecture:
    def __init__(self, inputs: int, layers: Iterable[Layer], loss: str | None) -> None:
        self.layers = tuple(layers)
        self.specs = [LayerSpec("input", _checks.integer("inputs", inputs, 1, MAX_PARAMETERS))]
        self.shapes: dict[str, tuple[int, ...]] = {}
        for index, layer in enumerate(self.layers):
            if not isinstance(layer, Layer):
                raise TypeError(
                    f"layer {index} must be a layer, such as nn.Dense(10); got {layer!r}"
                )
            width = self.specs[-1].width
            self.specs.append(layer.spec(width))
            for name, shape in layer.parameter_shapes(width).items():
                self.shapes[f"{index}.{name}"] = shape
        self.size = sum(map(math.prod, self.shapes.values()))
        self._check()
        self._add_levels()

        activation = self.specs[-1].activation
        losses = _LOSSES.get(activation, ("squared_error",))
        name = f"the loss for the output activation {activation!r}"
        self.loss = losses[0] if loss is None else _checks.choice(name, loss, losses)

    def _check(self) -> None:
        if not self.layers or not isinstance(self.layers[-1], Dense):
            raise ValueError(f"the last layer must be Dense; got the layers {list(self.layers)}")
        if self.size > MAX_PARAMETERS:
            raise ValueError(
                f"a network may have at most {MAX_PARAMETERS:,} parameters; got {self.size:,}"
            )
        if any(spec.activation == "step" for spec in self.specs[:-1]):
            raise ValueError(
                "'step' has no gradient to pass back, so only the last layer may use it"
            )
        if any(spec.activation == "softmax" and spec.width == 1 for spec in self.specs):
            raise ValueError("softmax over one unit is always 1; use 'sigmoid', or two units")

    def _add_levels(self) -> None:
        """Works out the time axes. Each `Last` takes one away, and a sequence layer needs one."""
        kinds = [layer.kind for layer in self.layers]
        self.reads_tokens = kinds[0] == "embedding"
        if "embedding" in kinds[1:]:
            raise ValueError(f"Embedding must be the first layer; got {list(self.layers)}")
        self.depth = self.segment = lasts = 0
        has_read_steps = False
        for index, layer in enumerate(self.layers):
            if isinstance(layer, Segments):
                if has_read_steps or "last" not in kinds[index:]:
                    raise ValueError(
                        "Segments must come once, before every recurrent layer, and with a Last "
                        f"after it; got {list(self.layers)}"
                    )
                self.segment, self.depth = layer.length, 2
            if isinstance(layer, Embedding | Recurrent | Last):
                self.depth = max(self.depth, lasts + 1)
            has_read_steps |= isinstance(layer, Segments | Recurrent | Last)
            lasts += isinstance(layer, Last)
        if self.depth > 2:
            raise ValueError(
                f"a network may have at most two time axes; got {self.depth}, as each Last takes "
                f"one away in {list(self.layers)}"
            )
        level = self.depth
        for number, spec in enumerate(self.specs):
            level -= spec.kind == "last"
            self.specs[number] = spec._replace(level=level, segment=0 if number else self.segment)
        self.has_step_outputs = level > 0
        self.state_size = sum(spec.state_size for spec in self.specs)
        nested = self.depth == 2 and not self.segment
        self.time_axes = ("sentences", "words") if nested else ("time",) * (self.depth > 0)

    def views(self, flat: Array) -> dict[str, Array]:
        """Each parameter's part of a flat array."""
        views, start = {}, 0
        for name, shape in self.shapes.items():
            end = start + math.prod(shape)
            views[name] = flat[start:end].reshape(shape)
            start = end
        return views


class Parameters(dict[str, Array]):
    """Views of a network's parameters. Assignment copies into the view, so it takes effect."""

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        view, shape = self[name], np.shape(values)
        if shape not in (view.shape, ()):
            raise ValueError(f"{name} must have the shape {view.shape}; got {shape}")
        view[...] = values

    def update(self, *others: Any, **named: Any) -> None:
        for name, values in dict(*others, **named).items():
            self[name] = values

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
