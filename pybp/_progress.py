"""Progress bars that show in terminals and notebooks, and stay out of logs."""

import sys
from types import TracebackType


class Progress:
    """A bar over ``total`` units. With ``show=None`` it appears after a second, if watched."""

    def __init__(self, show: bool | None, total: int | None, unit: str, label: str = "") -> None:
        self._bar = None
        if show or (show is None and _someone_is_watching()):
            from tqdm.auto import tqdm

            self._bar = tqdm(total=total, unit=unit, desc=label, delay=0 if show else 1, miniters=0)

    def update(self, done: int, note: str = "") -> None:
        """Show that ``done`` units are finished in all."""
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(done - self._bar.n)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            self._bar.close()


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
