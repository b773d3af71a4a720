"""Reading the files that `Sequential.save` writes."""

from pybp import _store
from pybp._files import PathLike
from pybp.nn import _stored_state
from pybp.nn.network import Sequential


def load(path: PathLike) -> Sequential:
    """Read a network, with its optimiser and random state. No code in the file is run.

    Raises:
        ValueError: If the file is damaged, holds no network, or comes from a later pybp.

    >>> import tempfile
    >>> from pybp import nn
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nn.MLP([8, 20, 8]).save(f"{folder}/encoder.safetensors")
    ...     nn.load(f"{folder}/encoder.safetensors").parameters["0.weight"].shape
    (8, 20)
    """
    return _store.read(path, "network", _stored_state.VERSION, Sequential.from_state)
