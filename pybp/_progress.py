"""Progress bars that show in terminals and notebooks, and stay out of logs."""

import math
import sys
import time
import warnings
from types import TracebackType
from typing import Any

_DELAY_SECONDS = 1


class Progress:
    """A bar over ``total`` units. With ``show=None`` it appears after a second, if watched."""

    def __init__(self, show: bool | None, total: int, unit: str) -> None:
        self._total, self._unit, self._start = total, unit, time.time()
        self._delay = _DELAY_SECONDS if show is None and _someone_is_watching() else math.inf
        # tqdm's own delay would leave a hidden widget in the notebook for every short job.
        self._bar = self._new_bar() if show else None

    def update(self, done: int, note: str = "") -> None:
        """Show that ``done`` units are finished in all."""
        if self._bar is None and time.time() - self._start >= self._delay:
            self._bar = self._new_bar()
            self._bar.start_t = self._bar.last_print_t = self._start
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(done - self._bar.n)

    def _new_bar(self) -> Any:
        with warnings.catch_warnings():
            # A notebook without ipywidgets gets a bar of text, which needs no warning.
            warnings.filterwarnings("ignore", "IProgress not found")
            from tqdm.auto import tqdm

        return tqdm(total=self._total, unit=self._unit, miniters=0)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            if error is None:
                # A notebook paints an unfinished bar red, but stopping early is no failure.
                self._bar.total = self._bar.n
                self._bar.refresh()
            self._bar.close()


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
