"""Checks for settings, beyond those in pybp._checks."""

from pybp import _checks


def positive(name: str, value: object) -> float:
    number = _checks.real(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0; got {value}")
    return number


def fraction(name: str, value: object) -> float:
    number = _checks.real(name, value)
    if not 0 <= number < 1:
        raise ValueError(f"{name} must be at least 0 and below 1; got {value}")
    return number


def store(frozen: object, **fields: object) -> None:
    """Put checked values into a frozen dataclass, so that NumPy scalars become JSON-able."""
    vars(frozen).update(fields)
