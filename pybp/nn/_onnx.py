"""Export to ONNX. Each kind of layer has one function in `EXPORTERS`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import pybp
from pybp._files import PathLike, replace_atomically
from pybp._network_records import Array
from pybp.nn._sequences import require_sequences
from pybp.nn.layers import Dense, Dropout

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("ONNX export needs the onnx package: pip install onnx") from error

from pybp.nn import _onnx_sequences as sequences

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

OPSET = 17
# A protocol buffer ends at 2 GiB, and the graph needs a little of that.
MAX_PARAMETER_BYTES = 2**31 - 2**24
_OPERATORS = {
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "softmax": "Softmax",
    "exp": "Exp",
}


class Graph:
    """Collects nodes. Values are known by their names, which start with the current `scope`."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.element_type = helper.np_dtype_to_tensor_dtype(dtype)
        self.scope = "input"
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.lengths: list[str] = []  # of each time axis that is left, the innermost last
        self.rows_and_sentences = ""  # the sizes of the axes that were merged

    def constant(self, name: str, values: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), f"{self.scope}.{name}"))
        return str(self.constants[-1].name)

    def integers(self, values: int | list[int]) -> str:
        return self.constant(f"integers.{len(self.constants)}", np.array(values, np.int64))

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{self.scope}.{operator}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        return output


def _activate(graph: Graph, z: str, activation: str) -> str:
    if activation == "step":
        positive = graph.apply("Greater", z, graph.constant("zero", graph.dtype.type(0)))
        return graph.apply("Cast", positive, to=graph.element_type)
    return z if activation == "identity" else graph.apply(_OPERATORS[activation], z)


def _dense(graph: Graph, x: str, layer: Dense, parameters: dict[str, Array]) -> str:
    # Unlike Gemm, MatMul takes any leading axes.
    product = graph.apply("MatMul", x, graph.constant("weight", parameters["weight"]))
    z = graph.apply("Add", product, graph.constant("bias", parameters["bias"]))
    return _activate(graph, z, layer.activation)


def _dropout(graph: Graph, x: str, layer: Dropout, parameters: dict[str, Array]) -> str:
    return x


# From a layer's input, settings and parameters to its output.
EXPORTERS: dict[str, Callable[[Graph, str, Any, dict[str, Array]], str]] = {
    "dense": _dense,
    "dropout": _dropout,
    "embedding": sequences.embedding,
    "rnn": sequences.recurrent,
    "lstm": sequences.recurrent,
    "last": sequences.last,
    "segments": sequences.segments,
}


def export(net: "Sequential", path: PathLike, lengths: bool) -> None:
    architecture = net._architecture
    if lengths:
        require_sequences(net, "lengths")
    if net.flat_parameters.nbytes > MAX_PARAMETER_BYTES:
        raise ValueError(
            f"an ONNX file holds at most {MAX_PARAMETER_BYTES:,} bytes of parameters; "
            f"got {net.flat_parameters.nbytes:,}"
        )
    graph = Graph(net.dtype)
    x = sequences.begin(graph, "X", architecture, lengths) if architecture.depth else "X"
    if net.input_scale != 1:
        x = graph.apply("Mul", x, graph.constant("scale", net.dtype.type(net.input_scale)))
    parameters: dict[str, dict[str, Array]] = {}
    for key, values in net.parameters.items():
        scope, _, name = key.partition(".")
        parameters.setdefault(scope, {})[name] = values
    for index, layer in enumerate(net.layers):
        graph.scope = str(index)
        x = EXPORTERS[layer.kind](graph, x, layer, parameters.get(graph.scope, {}))
    if lengths and graph.lengths:
        x = sequences.without_padding(graph, x, graph.lengths[0], axis=1)
    graph.nodes.append(helper.make_node("Identity", [x], ["y"], "y"))

    describe, axes = helper.make_tensor_value_info, ["rows", *architecture.time_axes]
    if architecture.reads_tokens:
        inputs = [describe("X", TensorProto.INT64, axes)]
    else:
        inputs = [describe("X", graph.element_type, [*axes, net.inputs])]
    if lengths:
        inputs.append(describe("lengths", TensorProto.INT64, axes[:-1]))
    steps = ["segments"] if architecture.segment else axes[1:2]
    shape: list[str | int] = ["rows", *steps * architecture.has_step_outputs, net.outputs]
    outputs = [describe("y", graph.element_type, shape)]
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, type(net).__name__, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="pybp",
        producer_version=pybp.__version__,
    )
    with replace_atomically(path) as file:
        file.write(model.SerializeToString())
