"""Loads matplotlib on first use, and saves its figures."""

from typing import Any

from pybp import _checks, _optional
from pybp._files import PathLike, replace_atomically


def matplotlib(module: str) -> Any:
    return _optional.load(f"matplotlib.{module}", "plotting", "matplotlib")


def picture_format(path: PathLike) -> str:
    """The format that the suffix names. Raises unless matplotlib is there and writes it."""
    known = [f".{name}" for name in matplotlib("backend_bases").FigureCanvasBase.filetypes]
    return _checks.suffix(path, known)[1:]


def save(figure: Any, path: PathLike) -> None:
    format = picture_format(path)
    with replace_atomically(path) as file:
        figure.savefig(file, format=format)
