"""What a decoder returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybp.ldpc.code import Code


@dataclass(frozen=True, eq=False)
class Result:
    """The decisions for frames of shape (...). For one frame, the last two are scalars.

    Attributes:
        codeword: (..., columns of H) uint8. This differs from the bits sent if the code is
            punctured, shortened or rate-matched.
        llr: (..., columns of H) posterior LLRs if ``soft=True`` was given, else None.
        converged: (...) whether ``codeword`` satisfies every check.
        iterations: (...) how many iterations ran.
    """

    code: Code = field(repr=False)
    codeword: NDArray[np.uint8]
    llr: NDArray[np.floating[Any]] | None
    converged: NDArray[np.bool_]
    iterations: NDArray[np.int32]

    @cached_property
    def message(self) -> NDArray[np.uint8]:
        """The message bits (..., k): a view of ``codeword`` where they lie side by side."""
        positions = self.code.message_positions
        if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
            return self.codeword[..., positions[0] : positions[-1] + 1]
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
        # A slice costs about as much for each frame as taking 16 single bits.
        if 16 * len(runs) > len(positions):
            return self.codeword.take(positions, axis=-1)
        return np.concatenate([self.codeword[..., run[0] : run[-1] + 1] for run in runs], axis=-1)
