"""A network's whole state as JSON-able values and named arrays, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from pybp import _checks
from pybp._network_records import Array
from pybp.nn._architecture import LAYER_KINDS, Architecture
from pybp.nn._state import TrainingState
from pybp.nn.optimizers import SGD, Adam

if TYPE_CHECKING:
    from pybp.nn.network import Sequential

VERSION = 1
_MOMENT_NAMES = [optimizer.moment_names for optimizer in (SGD(), SGD(momentum=0.9), Adam())]


def describe(net: "Sequential") -> dict[str, Any]:
    state = net._state
    return {
        "version": VERSION,
        "class": type(net).__name__,
        "inputs": net.inputs,
        "layers": [{"kind": layer.kind, **asdict(layer)} for layer in net.layers],
        "loss": net.loss,
        "dtype": net.dtype.name,
        "input_scale": net.input_scale,
        "seed": state.seed,
        "epochs": state.epochs,
        "updates": state.updates,
        "moments": list(state.moment_names),
        "schedule": state.schedule,
        "schedule_start": state.schedule_start,
    }


def named_arrays(net: "Sequential") -> dict[str, Array]:
    """Views of the parameters, such as "0.weight", and of the moments, such as "mean.0.weight"."""
    arrays = dict(net.parameters)
    for moment, flat in zip(net._state.moment_names, net._state.moments, strict=True):
        arrays |= {f"{moment}.{name}": view for name, view in net._architecture.views(flat).items()}
    return arrays


def restore(net: "Sequential", description: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Set up a blank network. Nothing is allocated until the arrays are known to fit."""
    if not (isinstance(description, Mapping) and isinstance(arrays, Mapping)):
        raise ValueError(
            "a network's state is two dictionaries, as get_state returns them; got"
            f" {type(description).__name__} and {type(arrays).__name__}"
        )
    try:
        _restore(net, description, arrays)
    except KeyError as error:
        raise ValueError(f"the network's description lacks the entry {error}") from None
    except TypeError as error:
        raise ValueError(f"the network's description is damaged: {error}") from None


def _restore(net: "Sequential", description: dict[str, Any], arrays: dict[str, Array]) -> None:
    version = _checks.integer("version", description["version"], 1)
    if version > VERSION:
        raise ValueError(
            f"the network is stored in version {version} of the format, but this pybp reads up to "
            f"version {VERSION}; upgrade pybp"
        )
    layers = []
    for settings in map(dict, description["layers"]):
        kind = _checks.choice("a layer's kind", settings.pop("kind"), LAYER_KINDS)
        layers.append(LAYER_KINDS[kind](**settings))
    architecture = Architecture(description["inputs"], layers, description["loss"])
    dtype = _checks.choice("dtype", description["dtype"], ("float32", "float64"))
    moment_names = tuple(description["moments"])
    if moment_names not in _MOMENT_NAMES:
        raise ValueError(f"the moments must be one of {_MOMENT_NAMES}; got {moment_names}")
    _check_arrays(arrays, architecture, moment_names, dtype)

    epochs = _checks.integer("epochs", description["epochs"], 0, 2**62)
    updates = _checks.integer("updates", description["updates"], 0, 2**62)
    net._set_up(architecture, dtype, description["input_scale"], description["seed"])
    net._state = TrainingState(
        net._state.seed,
        np.array([updates, epochs], np.int64),
        moment_names,
        np.empty((len(moment_names), architecture.size), dtype),
        str(description["schedule"]),
        _checks.integer("schedule_start", description["schedule_start"], 0, epochs),
    )
    for name, view in named_arrays(net).items():
        view[...] = arrays[name]


def _check_arrays(
    arrays: dict[str, Array], architecture: Architecture, moment_names: tuple[str, ...], dtype: str
) -> None:
    prefixes = ["", *(f"{moment}." for moment in moment_names)]
    shapes = {p + name: shape for p in prefixes for name, shape in architecture.shapes.items()}
    if arrays.keys() != shapes.keys():
        raise ValueError(
            f"the arrays do not fit the layers: missing {sorted(shapes.keys() - arrays.keys())}, "
            f"unexpected {sorted(arrays.keys() - shapes.keys())}"
        )
    for name, shape in shapes.items():
        array = np.asarray(arrays[name])
        if array.shape != shape or array.dtype.newbyteorder("=") != dtype:
            raise ValueError(
                f"{name} must be {dtype} of shape {shape}; got {array.dtype} of shape {array.shape}"
            )
