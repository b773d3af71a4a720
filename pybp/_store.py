"""Versioned, checksummed safetensors files: named arrays, with a description in JSON."""

import json
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pybp import _checks
from pybp._files import PathLike, replace_atomically

Arrays = dict[str, NDArray[Any]]
Description = dict[str, Any]
Stored = TypeVar("Stored")

MAX_FILE_BYTES = 2**36
MAX_DESCRIPTION_BYTES = 2**24
_MAX_MESSAGE_LENGTH = 600
# All goes into one entry of the metadata, as safetensors writes several in a random order.
_ENTRY = "pybp"
_KINDS = {"f": "float", "i": "int", "u": "uint"}
_NUMPY_TYPES = {"BOOL", "F16", "F32", "F64"} | {f"{s}{n}" for s in "IU" for n in (8, 16, 32, 64)}


def write(
    path: PathLike, kind: str, description: Description, arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write atomically. The description must hold its format's "version", counted from 1."""
    contents = render(kind, description, arrays)
    with replace_atomically(path) as file:
        file.write(contents)


def render(kind: str, description: Description, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    import safetensors.numpy

    # safetensors reads an array's memory in order, whatever its strides.
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    record = json.loads(json.dumps({"kind": kind, **description}))
    text = json.dumps({**record, "checksum": _checksum(record, plain)})
    _check_size("the description", len(text), MAX_DESCRIPTION_BYTES)
    contents = safetensors.numpy.save(plain, {_ENTRY: text})
    _check_size("the file", len(contents), MAX_FILE_BYTES)
    return contents


def read(
    path: PathLike, kind: str, newest_version: int, restore: Callable[[Description, Arrays], Stored]
) -> Stored:
    """Return `restore(description, arrays)`. Any ValueError gets the file's name."""
    try:
        return restore(*_contents(Path(path), kind, newest_version))
    except (ValueError, OverflowError, RecursionError) as error:
        cause = str(error)
        if len(cause) > _MAX_MESSAGE_LENGTH:
            cause = cause[:_MAX_MESSAGE_LENGTH] + "..."
        raise ValueError(f"cannot load {path}: {cause}") from None


def _contents(path: Path, kind: str, newest_version: int) -> tuple[Description, Arrays]:
    import safetensors

    _check_size("the file", path.stat().st_size, MAX_FILE_BYTES)
    path.open("rb").close()  # For a folder or a forbidden file, this raises the usual error.
    try:
        with safetensors.safe_open(path, "numpy") as file:
            record = _record((file.metadata() or {}).get(_ENTRY), kind, newest_version)
            names = file.keys()
            for name in names:
                if (dtype := file.get_slice(name).get_dtype()) not in _NUMPY_TYPES:
                    raise ValueError(f"its array {name!r} has the unsupported type {dtype}")
            arrays = {name: file.get_tensor(name) for name in names}
    except safetensors.SafetensorError as error:
        raise ValueError(f"it is cut short, damaged, or not a safetensors file ({error})") from None
    if record.pop("checksum", None) != _checksum(record, arrays):
        raise ValueError("its checksum does not match, so it was damaged or edited after saving")
    del record["kind"]
    return record, arrays


def _record(text: str | None, kind: str, newest_version: int) -> Description:
    if text is None:
        raise ValueError(f"it is a safetensors file, but it holds no pybp {kind}")
    _check_size("the description", len(text), MAX_DESCRIPTION_BYTES)
    try:
        record = dict(json.loads(text))
        version = _checks.integer("version", record.get("version"), 1)
    except (TypeError, ValueError) as error:
        raise ValueError(f"its description is damaged: {error}") from None
    if record.get("kind") != kind:
        raise ValueError(f"expected a {kind}, but it holds a {record.get('kind')}")
    if version > newest_version:
        raise ValueError(
            f"it is in version {version} of the format, but this pybp reads up to version "
            f"{newest_version}; upgrade pybp"
        )
    return record


def _checksum(record: Description, arrays: Arrays) -> int:
    """The CRC-32 of the record, then of each array's name, type, shape and bytes."""
    checksum = zlib.crc32(json.dumps(record, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        label = _label(name, array.dtype, array.shape)
        checksum = zlib.crc32(array.ravel().data, zlib.crc32(label, checksum))
    return checksum


def _label(name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    # The JSON of [name, dtype.name, shape], which the plain way takes ten times as long to make.
    type_name = "bool" if dtype.kind == "b" else f"{_KINDS[dtype.kind]}{8 * dtype.itemsize}"
    return f'[{json.dumps(name)}, "{type_name}", {list(shape)}]'.encode()


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"{name} may have at most {limit:,} bytes; got {size:,}")
