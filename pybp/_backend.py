"""Holds the kernels in use: the C++ extension, or its NumPy twin with the same functions.

Read ``_backend.kernels`` at each call, as ``pybp.config`` rebinds it.
"""

import importlib
import warnings
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pybp import _reference as kernels

__all__ = ["kernels", "load_error", "native", "select"]

native: ModuleType | None = None
load_error = ""


def select(backend: str) -> None:
    """Make ``kernels`` the module of this back end."""
    globals()["kernels"] = (
        native if backend == "native" else importlib.import_module("pybp._reference")
    )


try:
    native = importlib.import_module("pybp._native")
except ImportError as error:
    load_error = f"pybp's C++ extension did not load ({error})."
    if (Path(__file__).parents[1] / "csrc").is_dir():
        load_error += (
            " Python found pybp's source folder, which hides any installed copy:"
            " start it in another folder, or run `pip install -e .` there."
        )
    warnings.warn(
        f"{load_error} Using the far slower NumPy reference.", RuntimeWarning, stacklevel=2
    )

select("native" if native else "reference")
