"""All that a network remembers of its training, apart from the parameters."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pybp._network_records import Array
from pybp.nn.optimizers import Optimizer
from pybp.nn.schedules import Schedule

_ELEMENTS_PER_COPY = 2**20


def copied(array: Array) -> Array:
    """A copy made in pieces: fresh memory is slow to get, and Ctrl-C waits for each NumPy call."""
    copy = np.empty(array.shape, array.dtype)
    for start in range(0, array.shape[-1], _ELEMENTS_PER_COPY):
        piece = np.s_[..., start : start + _ELEMENTS_PER_COPY]
        copy[piece] = array[piece]
    return copy


@dataclass(frozen=True)
class TrainingState:
    """The seed and the count of epochs are the whole random state."""

    seed: int
    counters: NDArray[np.int64]  # updates since the moments began, and epochs in all
    moment_names: tuple[str, ...]
    moments: Array  # (len(moment_names), parameters)
    schedule: str = ""  # names the schedule in use
    schedule_start: int = 0  # the epoch in which it began

    @property
    def updates(self) -> int:
        return int(self.counters[0])

    @property
    def epochs(self) -> int:
        return int(self.counters[1])

    def copy(self) -> "TrainingState":
        return replace(self, counters=self.counters.copy(), moments=copied(self.moments))

    def restarted(self, moment_names: tuple[str, ...]) -> "TrainingState":
        """With fresh moments and no schedule."""
        # Written now, or else a fit would get their pages after Ctrl-C, as it hands them back.
        shape = (len(moment_names), self.moments.shape[1])
        moments = copied(np.broadcast_to(self.moments.dtype.type(0), shape))
        return TrainingState(self.seed, np.array([0, self.epochs], np.int64), moment_names, moments)

    def continued_by(self, optimizer: Optimizer) -> "TrainingState":
        """Another kind of optimiser starts its moments afresh, and another schedule its clock."""
        state = self
        if optimizer.moment_names != self.moment_names:
            state = self.restarted(optimizer.moment_names)
        name = _name_of(optimizer.schedule)
        if name != state.schedule:
            state = replace(state, schedule=name, schedule_start=state.epochs)
        return state


def _name_of(schedule: object) -> str:
    """A name that is the same in another process, and so holds no address."""
    if schedule is None:
        return ""
    if isinstance(schedule, Schedule) and type(schedule).__repr__ is not object.__repr__:
        return repr(schedule)
    return str(getattr(schedule, "__qualname__", type(schedule).__qualname__))
