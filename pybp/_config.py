"""Process-wide settings: the back end, the instruction set and the thread count."""

from typing import Any, NamedTuple

from pybp import _backend, _checks
from pybp._cores import default_threads

MAX_THREADS = 1024

# The instruction sets that run here, narrowest first.
ISAS: dict[str, Any] = (
    {isa.name: isa for isa in _backend.native.available_isas()} if _backend.native else {}
)


class Settings(NamedTuple):
    backend: str
    isa: str
    threads: int


current: Settings


def _apply(settings: Settings) -> None:
    global current
    current = settings
    _backend.select(settings.backend)
    if _backend.native:
        _backend.native.set_isa(ISAS[settings.isa])
        _backend.native.set_threads(settings.threads)


class config:
    """Change settings for the whole process: for good, or to the end of a ``with`` block.

    Args:
        backend: ``"native"``, the C++ kernels, or ``"reference"``, their slow NumPy twins.
        isa: one of the instruction sets that :func:`show_config` lists. The default is the widest.
        threads: the most threads that one call uses. The default is ``PYBP_NUM_THREADS``, else
            ``OMP_NUM_THREADS``, else the cores that the affinity mask and CPU quota allow.

    >>> import pybp
    >>> with pybp.config(backend="reference"):
    ...     print(pybp.ops.sigmoid([0.0]))
    [0.5]
    """

    def __init__(
        self, *, backend: str | None = None, isa: str | None = None, threads: int | None = None
    ) -> None:
        self._before = wanted = current
        if not _backend.native and (backend == "native" or isa is not None):
            raise ImportError(_backend.load_error)
        if backend is not None:
            wanted = wanted._replace(
                backend=_checks.choice("backend", backend, ("native", "reference"))
            )
        if isa is not None:
            wanted = wanted._replace(isa=_checks.choice("isa on this processor", isa, ISAS))
        if threads is not None:
            wanted = wanted._replace(threads=_checks.integer("threads", threads, 1, MAX_THREADS))
        self._wanted = wanted
        _apply(wanted)

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in self._wanted._asdict().items())
        return f"config({', '.join(settings)})"

    def __enter__(self) -> Settings:
        return current

    def __exit__(self, *exception: object) -> None:
        _apply(self._before)


def show_config() -> None:
    """Print the version, the back end, the instruction set and the thread count."""
    from pybp import __version__

    print(f"pybp {__version__}")
    print(f"back end: {current.backend} {_backend.load_error}".rstrip())
    print(f"instruction set: {current.isa} (available: {', '.join(ISAS) or 'none'})")
    print(f"threads: {current.threads}")


_apply(
    Settings(
        backend="native" if _backend.native else "reference",
        isa=next(reversed(ISAS), "none"),
        threads=min(default_threads(), MAX_THREADS),
    )
)
