"""What a decoder returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybp.ldpc.code import Code


@dataclass(eq=False, repr=False)
class Result:
    """The decisions for frames of shape (...). For one frame, the last two are scalars.

    Attributes:
        codeword: (..., columns of H) uint8. This differs from the bits sent if the code is
            punctured, shortened or rate-matched.
        llr: (..., columns of H) posterior LLRs if ``soft=True`` was given, else None.
        converged: (...) whether ``codeword`` satisfies every check.
        iterations: (...) how many iterations ran.
    """

    code: Code
    codeword: NDArray[np.uint8]
    llr: NDArray[np.floating[Any]] | None
    converged: NDArray[np.bool_]
    iterations: NDArray[np.int32]

    @cached_property
    def message(self) -> NDArray[np.uint8]:
        """The message bits (..., k): a view of ``codeword`` where they lie side by side."""
        runs = self.code._message_runs
        if len(runs) == 1:
            first, count = runs.tolist()[0]
            return self.codeword[..., first : first + count]
        return self.codeword.take(self.code.message_positions, axis=-1)

    def __repr__(self) -> str:
        frames = self.converged.size
        return (
            f"<Result: {np.count_nonzero(self.converged)} of {frames} frames converged,"
            f" {self.iterations.sum() / max(frames, 1):.3g} iterations on average>"
        )
