"""Back-propagation and belief propagation at the speed of the CPU.

``pybp.nn`` trains networks, ``pybp.ldpc`` decodes and simulates LDPC codes, ``pybp.learned``
trains decoders, and ``pybp.ops`` offers single kernels.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from pybp._config import config, show_config

if TYPE_CHECKING:
    from pybp import ldpc, learned, nn, ops

__version__ = "0.1.0"
__all__ = ["config", "ldpc", "learned", "nn", "ops", "show_config"]


def __getattr__(name: str) -> ModuleType:
    # Subpackages load on first use, which keeps `import pybp` quick.
    if name in ("ldpc", "learned", "nn", "ops", "sklearn"):
        return importlib.import_module(f"pybp.{name}")
    raise AttributeError(f"module 'pybp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
