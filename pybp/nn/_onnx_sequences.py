"""The ONNX form of the sequence layers. A value is (sequences, time, width) while it has steps."""

from typing import TYPE_CHECKING

import numpy as np
from onnx import TensorProto

from pybp._network_records import Array
from pybp.nn._architecture import Architecture
from pybp.nn.sequence_layers import LSTM, RNN, Embedding, Last, Segments

if TYPE_CHECKING:
    from pybp.nn._onnx import Graph

# ONNX orders an LSTM's gates i, o, f, g.
_GATE_ORDER = [0, 3, 1, 2]


def begin(graph: "Graph", x: str, architecture: Architecture, has_lengths: bool) -> str:
    """Notes the lengths, and replaces the padding, which may hold anything, with zeros."""
    axes = len(architecture.time_axes)
    lengths = "lengths"
    if has_lengths:
        x = without_padding(graph, x, lengths, axes, architecture.reads_tokens)
    else:
        size = graph.apply("Shape", x, start=axes, end=axes + 1)
        lengths = graph.apply("Expand", size, graph.apply("Shape", x, end=axes))
    if axes == 2:
        return _as_sentences(graph, x, lengths)
    graph.lengths.append(lengths)
    return x


def without_padding(graph: "Graph", x: str, lengths: str, axis: int, tokens: bool = False) -> str:
    size = graph.apply("Gather", graph.apply("Shape", x), graph.integers(axis))
    steps = graph.apply("Range", graph.integers(0), size, graph.integers(1))
    real = graph.apply("Less", steps, _with_last_axis(graph, lengths))
    if tokens:
        return graph.apply("Where", real, x, graph.integers(0))
    zero = graph.constant("padding", graph.dtype.type(0))
    return graph.apply("Where", _with_last_axis(graph, real), x, zero)


def _with_last_axis(graph: "Graph", x: str) -> str:
    return graph.apply("Unsqueeze", x, graph.integers([-1]))


def _as_sentences(graph: "Graph", x: str, word_counts: str) -> str:
    """Merges the axes of rows and sentences. An absent sentence is read as one word of padding."""
    present = graph.apply("Min", word_counts, graph.integers(1))
    sentences = graph.apply("ReduceSum", present, graph.integers([1]), keepdims=0)
    words = graph.apply("Reshape", word_counts, graph.integers([-1]))
    graph.lengths += [sentences, graph.apply("Max", words, graph.integers(1))]
    graph.rows_and_sentences = graph.apply("Shape", word_counts)
    shape = graph.apply("Concat", graph.integers([-1]), graph.apply("Shape", x, start=2), axis=0)
    return graph.apply("Reshape", x, shape)


def segments(graph: "Graph", x: str, layer: Segments, parameters: dict[str, Array]) -> str:
    length, zero = graph.integers(layer.length), graph.integers(0)
    time = graph.apply("Gather", graph.apply("Shape", x), graph.integers(1))
    length = graph.apply("Min", length, time)
    starts = _with_last_axis(graph, graph.apply("Range", zero, time, length))
    # The last segment repeats the last step, in what counts as padding.
    steps = graph.apply("Add", starts, graph.apply("Range", zero, length, graph.integers(1)))
    steps = graph.apply("Min", steps, graph.apply("Sub", time, graph.integers(1)))
    lengths = _with_last_axis(graph, graph.lengths.pop())
    counts = graph.apply("Sub", lengths, graph.apply("Transpose", starts))
    counts = graph.apply("Clip", counts, zero, length)
    return _as_sentences(graph, graph.apply("Gather", x, steps, axis=1), counts)


def embedding(graph: "Graph", x: str, layer: Embedding, parameters: dict[str, Array]) -> str:
    return graph.apply("Gather", graph.constant("weight", parameters["weight"]), x)


def last(graph: "Graph", x: str, layer: Last, parameters: dict[str, Array]) -> str:
    steps = _with_last_axis(graph, graph.apply("Sub", graph.lengths.pop(), graph.integers(1)))
    x = graph.apply("GatherND", x, steps, batch_dims=1)
    if not graph.lengths:
        return x
    shape = graph.apply("Concat", graph.rows_and_sentences, graph.integers([-1]), axis=0)
    return graph.apply("Reshape", x, shape)


def recurrent(graph: "Graph", x: str, layer: RNN | LSTM, parameters: dict[str, Array]) -> str:
    """In float32, the only type for which onnxruntime has these operators."""
    attributes: dict[str, object] = {}
    if isinstance(layer, RNN) and layer.activation == "identity":
        attributes = {
            "activations": ["Affine"],
            "activation_alpha": [1.0],
            "activation_beta": [0.0],
        }
    elif isinstance(layer, RNN):
        attributes = {"activations": [layer.activation.capitalize()]}

    def converted(name: str) -> Array:
        gates = np.split(parameters[name].T.astype(np.float32), layer.gates)
        return np.concatenate([gates[i] for i in _GATE_ORDER[: layer.gates]])[None]

    bias = converted("bias")
    outputs = graph.apply(
        layer.kind.upper(),
        graph.apply("Transpose", graph.apply("Cast", x, to=TensorProto.FLOAT), perm=[1, 0, 2]),
        graph.constant("weight", converted("weight")),
        graph.constant("recurrent_weight", converted("recurrent_weight")),
        graph.constant("bias", np.hstack([bias, np.zeros_like(bias)])),
        graph.apply("Cast", graph.lengths[-1], to=TensorProto.INT32),
        hidden_size=layer.units,
        **attributes,
    )
    # Squeezing out the axis of directions comes last, because onnxruntime's optimiser crashes on a
    # Transpose that reaches a MatMul through a Cast.
    outputs = graph.apply("Cast", outputs, to=graph.element_type)
    outputs = graph.apply("Transpose", outputs, perm=[2, 1, 0, 3])
    return graph.apply("Squeeze", outputs, graph.integers([1]))
