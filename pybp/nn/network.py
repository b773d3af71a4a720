"""The network class, on which every model is built."""

import math
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pybp import _backend, _checks, _store
from pybp._files import PathLike
from pybp._network_records import PARAMETER_SLACK, Array, SparseRows
from pybp.nn import _fit, _fit_options, _stored_state, _streaming, _training
from pybp.nn._architecture import Architecture, Parameters
from pybp.nn._faults import refuse_non_finite
from pybp.nn._samples import checked_samples, unlabelled_samples
from pybp.nn._settings import positive
from pybp.nn._state import TrainingState
from pybp.nn._targets import ClassWeight
from pybp.nn.history import History
from pybp.nn.layers import Layer
from pybp.nn.optimizers import Adam, Optimizer

if TYPE_CHECKING:
    from pybp._reference import Network


class Sequential:
    """Layers applied one after another, trained by back-propagation (Rumelhart et al., 1986).

    Args:
        inputs: The number of columns of X or, before an `Embedding`, of different tokens.
        layers: The layers, of which the last is `Dense`.
        loss: The loss of a sample with outputs y and targets t. The default fits the output.
            "squared_error" is ½ Σ (t − y)². "cross_entropy" is −Σ t log y for softmax, and
            −Σ t log y + (1 − t) log(1 − y) for sigmoid. "poisson", for exp, is
            Σ t log(t / y) − t + y. "perceptron", for step, is Σ (y − t) z.
            If every step of a sequence has outputs, the sums run over its steps too.
        dtype: float32 or float64.
        input_scale: A factor on X, applied as rows are read: 1 / 255 suits uint8 pixels.
        seed: Fixes the starting weights, the order of the rows and the dropout masks.

    >>> from pybp import nn
    >>> net = Sequential(4, [nn.Dense(16, "relu"), nn.Dropout(0.1), nn.Dense(3, "softmax")])
    >>> list(net.parameters)
    ['0.weight', '0.bias', '2.weight', '2.bias']
    >>> net.predict(np.zeros((5, 4))).shape
    (5, 3)
    """

    _default_batch_size: ClassVar[int] = 32
    _default_optimizer: ClassVar[Optimizer] = Adam()

    def __init__(
        self,
        inputs: int,
        layers: Iterable[Layer],
        *,
        loss: str | None = None,
        dtype: DTypeLike = "float32",
        input_scale: float = 1.0,
        seed: int | None = None,
    ) -> None:
        if seed is None:
            seed = int.from_bytes(os.urandom(6), "little")
        self._set_up(Architecture(inputs, layers, loss), dtype, input_scale, seed)
        random = np.random.default_rng(self.seed)
        for index, layer in enumerate(self.layers):
            names = layer.parameter_shapes(self._architecture.specs[index].width)
            layer.initialize({name: self.parameters[f"{index}.{name}"] for name in names}, random)

    def _set_up(
        self, architecture: Architecture, dtype: DTypeLike, input_scale: float, seed: int
    ) -> None:
        dtype = _checks.choice("dtype", np.dtype(dtype).name, ("float32", "float64"))
        self._architecture = architecture
        self._input_scale = positive("input_scale", input_scale)
        if architecture.reads_tokens and input_scale != 1:
            raise ValueError(f"input_scale must be 1 for tokens; got {input_scale}")
        seed = _checks.integer("seed", seed, 0, 2**64 - 1)
        self._buffer = np.zeros(architecture.size + PARAMETER_SLACK, dtype)
        self._flat = self._buffer[: architecture.size]
        self._parameters = Parameters(architecture.views(self._flat))
        no_moments = np.zeros((0, architecture.size), dtype)
        self._state = TrainingState(seed, np.zeros(2, np.int64), (), no_moments)
        self._engines: dict[object, Network] = {}

    def _engine(self) -> "Network":
        """This network in the current back end."""
        kernels = _backend.kernels
        if kernels not in self._engines:
            specs = self._architecture.specs
            self._engines[kernels] = kernels.Network(
                specs, self.loss, self._input_scale, self._buffer
            )
        return self._engines[kernels]

    @property
    def inputs(self) -> int:
        return self._architecture.specs[0].width

    @property
    def outputs(self) -> int:
        return self._architecture.specs[-1].width

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self._architecture.layers

    @property
    def output_activation(self) -> str:
        return self._architecture.specs[-1].activation

    @property
    def loss(self) -> str:
        return self._architecture.loss

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._buffer.dtype

    @property
    def input_scale(self) -> float:
        return self._input_scale

    @property
    def seed(self) -> int:
        return self._state.seed

    @property
    def parameters(self) -> Parameters:
        """Writable views, keyed "0.weight", "0.bias" and so on by the index of the layer."""
        return self._parameters

    @property
    def flat_parameters(self) -> Array:
        """The one writable array of which `parameters` are views, in their order."""
        return self._flat

    def __repr__(self) -> str:
        layers = ", ".join(map(repr, self.layers))
        return f"<{type(self).__name__}: {self.inputs} inputs, {layers}; {self.loss}, {self.dtype}>"

    def predict(self, X: Any, *, lengths: ArrayLike | None = None) -> Array:
        """The output layer's values: (rows, outputs) for rows, or (outputs,) for a single row.

        Sequences without a `Last` give (rows, time, outputs), with zeros beyond their `lengths`.
        """
        if lengths is None:
            outputs = (self._engines.get(_backend.kernels) or self._engine()).predict_array(X)
            if outputs is not None:
                return outputs
        samples, is_one_row = unlabelled_samples(self, X, lengths)
        outputs = _training.predict_samples(self, samples)
        return outputs[0] if is_one_row else outputs

    def step(
        self, x: Any, state: ArrayLike | None = None, *, lengths: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Read one more step of each sequence, and return its outputs and the new state.

        Args:
            x: (rows, inputs), or (inputs,) for one sequence. With an `Embedding`, tokens. A step of
                a hierarchical network is a sentence or a segment.
            state: What the last call returned, which is left as it is; None at the start.
            lengths: For a hierarchical network, the words in each sentence.

        >>> from pybp import nn
        >>> net, X = Sequential(2, [nn.LSTM(8), nn.Dense(1)]), np.eye(2)
        >>> y, state = net.step(X[0])
        >>> y, state = net.step(X[1], state)
        >>> bool(np.allclose(y, net.predict(X)[-1]))
        True
        """
        return _streaming.step(self, x, state, lengths)

    def advance(
        self, X: Any, state: ArrayLike | None = None, *, lengths: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Like `step`, for many steps at once: `predict` from a state, and the new state."""
        return _streaming.advance(self, X, state, lengths)

    def evaluate(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
    ) -> float:
        """The mean loss over the samples."""
        samples = checked_samples(self, X, y, sample_weight, lengths=lengths)
        loss = _training.mean_loss(self, samples)
        if not math.isfinite(loss) or isinstance(samples.inputs, SparseRows):
            refuse_non_finite(self, samples)
        return loss

    def gradients(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: ArrayLike | None = None,
        class_weight: ClassWeight = None,
        l2: float = 0.0,
        dropout: bool = False,
        lengths: ArrayLike | None = None,
        truncate: int | None = None,
    ) -> tuple[float, dict[str, Array]]:
        """The mean loss over the samples, and its gradient with the keys of `parameters`.

        The keywords are those of `fit`. `dropout=True` applies the masks that the next epoch would
        give these rows, were they not shuffled.
        """
        samples = checked_samples(self, X, y, sample_weight, class_weight, lengths)
        l2 = _checks.real("l2", l2, 0)
        loss, gradient = _training.loss_and_gradient(
            self, samples, l2, dropout=bool(dropout), truncate=_fit_options.window(self, truncate)
        )
        if not (math.isfinite(loss) and np.isfinite(gradient).all()):
            refuse_non_finite(self, samples)
        return loss, self._architecture.views(gradient)

    def fit(
        self,
        X: Any,
        y: Any,
        epochs: int = 1,
        batch_size: int | Literal["auto"] | None = "auto",
        optimizer: Optimizer | None = None,
        *,
        lengths: ArrayLike | None = None,
        truncate: int | None = None,
        shuffle: bool = True,
        sample_weight: ArrayLike | None = None,
        class_weight: ClassWeight = None,
        l2: float = 0.0,
        clip_norm: float | None = None,
        clip_value: float | None = None,
        validation_data: tuple[Any, ...] | None = None,
        validation_lengths: ArrayLike | None = None,
        patience: int | None = None,
        min_delta: float = 0.0,
        time_limit: float | None = None,
        callback: Callable[[History], object] | None = None,
        gradient_norms: bool = False,
        precision: str | None = None,
        progress: bool | None = None,
    ) -> History:
        """Train, continuing from the present weights and optimiser state.

        Args:
            X: (rows, inputs): an array, memory-mapped or not, a DataFrame, or a sparse matrix.
                For sequences, (rows, time, inputs).
            y: (rows, outputs) targets, or (rows,) labels for a softmax output. If every step has
                outputs, (rows, time, outputs) or (rows, time).
            epochs: The most passes over the rows.
            batch_size: The rows for each update: "auto" is 32, and None is all.
            optimizer: The default is `Adam()`.
            lengths: The steps of each sequence that are not padding: (rows,), or (rows, sentences).
            truncate: Back-propagates through windows of this many steps, and updates after each
                that has outputs. The state carries over, and memory depends on the window alone.
            shuffle: Whether each epoch takes the rows in a new order.
            sample_weight: Each row's weight in the loss. Only their ratios matter.
            class_weight: A weight for each class, as a mapping or a list, or "balanced".
            l2: Adds l2 / 2 · Σ W² to the loss, over the weights but not the biases.
            clip_norm: Scales each gradient down to at most this norm, over all parameters.
            clip_value: Then limits each of its elements to ± this.
            validation_data: (X, y) or (X, y, sample_weight), scored after each epoch.
            validation_lengths: The `lengths` of the validation data, needed if X has them.
            patience: Stops after this many epochs in which the validation loss, or without one the
                training loss, has not fallen by `min_delta`. The best epoch's weights are restored.
            time_limit: Stops after about this many seconds, even within an epoch.
            callback: Called with the history after each epoch. Stops the fit by returning True.
            gradient_norms: Whether the history records each layer's gradient norm.
            precision: "bfloat16" lets a float32 network round the operands of its matrix products,
                if the processor has that arithmetic. `History.precision` says what was used.
            progress: Whether to show a bar. By default, long fits do in terminals and notebooks.

        Raises:
            DivergenceError: If the loss or the weights cease to be finite.
        """
        optimizer = self._default_optimizer if optimizer is None else optimizer
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"optimizer must be like nn.Adam() or nn.SGD(0.1); got {optimizer!r}")
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of the history; got {callback!r}")
        samples = checked_samples(self, X, y, sample_weight, class_weight, lengths)
        if batch_size is None or batch_size == "auto":
            batch_size = self._default_batch_size if batch_size else samples.size
        batch_size = _checks.integer("batch_size", batch_size, 1)
        recipe = _training.Recipe(
            optimizer,
            batch_size,
            bool(shuffle),
            _checks.real("l2", l2, 0),
            clip_norm=0.0 if clip_norm is None else positive("clip_norm", clip_norm),
            clip_value=0.0 if clip_value is None else positive("clip_value", clip_value),
            gradient_norms=bool(gradient_norms),
            bfloat16=_fit_options.uses_bfloat16(self, precision, batch_size),
            truncate=_fit_options.window(self, truncate),
        )
        supervision = _fit.Supervision(
            _fit_options.validation(self, validation_data, validation_lengths, lengths is not None),
            None if patience is None else _checks.integer("patience", patience, 1),
            _checks.real("min_delta", min_delta, 0),
            math.inf if time_limit is None else positive("time_limit", time_limit),
            callback,
            progress,
        )
        return _fit.fit(self, samples, recipe, _checks.integer("epochs", epochs), supervision)

    def reset_optimizer(self) -> None:
        """Forget the optimiser's moments, and restart its schedule."""
        self._state = self._state.restarted(())

    def save(self, path: PathLike) -> None:
        """Write a safetensors file from which `nn.load` resumes training bit for bit."""
        description = _stored_state.describe(self)
        _store.write(path, "network", description, _stored_state.named_arrays(self))

    def to_onnx(self, path: PathLike, *, lengths: bool = False) -> None:
        """Write `predict` as an ONNX model with the input "X" and the output "y". Needs onnx.

        For padded sequences, `lengths=True` adds the int64 input "lengths".
        """
        from pybp.nn._onnx import export

        export(self, path, bool(lengths))

    def get_state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """All that resumed training needs: a JSON-able description, and copies of the arrays."""
        arrays = {name: view.copy() for name, view in _stored_state.named_arrays(self).items()}
        return _stored_state.describe(self), arrays

    @staticmethod
    def from_state(description: dict[str, Any], arrays: dict[str, Array]) -> "Sequential":
        """The network that `get_state` described. Raises ValueError if the state is damaged."""
        name = description.get("class") if isinstance(description, dict) else None
        own = (kind for kind in Sequential.__subclasses__() if kind.__module__ == "pybp.nn.models")
        kind = next((kind for kind in own if kind.__name__ == name), Sequential)
        net = kind.__new__(kind)
        _stored_state.restore(net, description, arrays)
        return net

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Array], dict[str, Any]]:
        added = {name: value for name, value in vars(self).items() if name not in _OWN_ATTRIBUTES}
        return *self.get_state(), added

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Array], dict[str, Any]]) -> None:
        description, arrays, added = state
        _stored_state.restore(self, description, arrays)
        vars(self).update(added)


_OWN_ATTRIBUTES = frozenset(
    ["_architecture", "_input_scale", "_buffer", "_flat", "_parameters", "_state", "_engines"]
)
