"""A decoder as a file: its code, its settings and its weights."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pybp import _checks, _store
from pybp._files import PathLike
from pybp.ldpc import _matrix
from pybp.ldpc.code import Code
from pybp.ldpc.weights import Weights

VERSION = 1

Built = TypeVar("Built")


def write(path: PathLike, code: Code, settings: dict[str, Any], weights: Weights | None) -> None:
    H = code.H
    arrays: _store.Arrays = {
        "H.indptr": H.indptr,
        "H.indices": H.indices,
        "sent": code.sent,
        "shortened": code.shortened,
    }
    if code.circulant_order is not None:
        arrays["circulant_order"] = code.circulant_order
    description = {
        "version": VERSION,
        "code": {"name": code.name, "columns": H.shape[1], "lifting": code.lifting},
        "settings": settings,
    }
    if weights is not None:
        description["weights"] = {"per": weights.per, "code": code.fingerprint}
        arrays |= {"scales": weights.scales, "offsets": weights.offsets, "loss": weights.loss}
    _store.write(path, "decoder", description, arrays)


def read(path: PathLike, wanted: Code | None, build: Callable[..., Built]) -> Built:
    if not isinstance(wanted, Code | None):
        raise TypeError(f"code must be an ldpc.Code; got {type(wanted).__name__}")

    def restore(description: _store.Description, arrays: _store.Arrays) -> Built:
        try:
            code = _code(description["code"], arrays)
            if wanted is not None:
                if wanted != code:
                    raise other_code_error(code, wanted)
                code = wanted
            weights = None
            if "weights" in description:
                weights = _weights(code, description["weights"], arrays)
            return build(code, **description["settings"], weights=weights)
        except KeyError as error:
            raise ValueError(f"it lacks the entry {error}") from None
        except TypeError as error:
            raise ValueError(f"it has an entry of the wrong kind: {error}") from None

    return _store.read(path, "decoder", VERSION, restore)


def other_code_error(own: Code, given: Code) -> ValueError:
    return ValueError(
        f"the decoder or its weights were made for another code: {own!r} with fingerprint"
        f" {own.fingerprint[:8]}, not {given!r} with fingerprint {given.fingerprint[:8]}"
    )


def _code(record: dict[str, Any], arrays: _store.Arrays) -> Code:
    starts, indices = arrays["H.indptr"], arrays["H.indices"]
    columns = _checks.integer("columns", record["columns"], 1, _matrix.MAX_SIDE)
    if not all(array.ndim == 1 and array.dtype.kind == "i" for array in (starts, indices)):
        raise ValueError("H.indptr and H.indices must be lists of integers")
    if len(starts) and starts[-1] != len(indices):
        raise ValueError(f"H.indptr must end at {len(indices)}; got {starts[-1]}")
    ones = np.ones(len(indices), np.uint8)
    H = _matrix.from_lists((len(starts) - 1, columns), "csr", starts, indices, ones)
    return Code(
        _matrix.Checked(H),
        sent=arrays["sent"],
        shortened=arrays["shortened"],
        lifting=record["lifting"],
        circulant_order=arrays.get("circulant_order"),
        name=record["name"],
    )


def _weights(code: Code, record: dict[str, Any], arrays: _store.Arrays) -> Weights:
    if record["code"] != code.fingerprint:
        raise ValueError("its weights were made for another code than the one it holds")
    return Weights(code, arrays["scales"], arrays["offsets"], record["per"], loss=arrays["loss"])
