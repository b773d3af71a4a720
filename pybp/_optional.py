"""Imports the libraries that only some features need."""

import importlib
from typing import Any


def load(module: str, purpose: str, package: str) -> Any:
    """The module, or an error that says what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        # Not the name of an extra: pip might fetch the unrelated package that is called pybp.
        raise ImportError(f"{purpose} needs {package}: pip install {package} ({error})") from error
