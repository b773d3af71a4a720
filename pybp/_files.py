"""Writing files so that a failure never damages the earlier version."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def replace_atomically(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of ``path`` once the block has succeeded."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device is written to, never replaced. For a folder this raises.
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".pybp-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
