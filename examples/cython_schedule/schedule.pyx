# cython: language_level=3, wraparound=False, show_performance_hints=False
"""Belief propagation that visits the checks in any order, on pybp's check-node kernel."""

import numpy as np

from pybp.cython_ops cimport OK, SUM_PRODUCT, check_node


def decode(H, llr, order):
    """The posterior LLRs (frames, n) after visiting the rows of the CSR matrix H in `order`."""
    if np.ndim(llr) != 2 or np.shape(llr)[1] != H.shape[1]:
        raise ValueError(f"llr must have shape (frames, {H.shape[1]}); got {np.shape(llr)}")
    posteriors = np.array(np.transpose(llr), dtype=np.float64, order="C")
    cdef:
        double[:, ::1] posterior = posteriors
        Py_ssize_t frames = posterior.shape[1]
        const Py_ssize_t[::1] starts = H.indptr.astype(np.intp)
        const Py_ssize_t[::1] bits = H.indices.astype(np.intp)
        const Py_ssize_t[::1] checks = np.array(order, dtype=np.intp)
        # Each check's latest messages are one (frames, degree) block, so frames fill the lanes.
        double[::1] messages = np.zeros(H.nnz * frames + 1)
        double* block
        Py_ssize_t step, first, degree, edge, frame

    with nogil:
        for step in range(checks.shape[0]):
            first = starts[checks[step]]
            degree = starts[checks[step] + 1] - first
            block = &messages[first * frames]
            # Each bit tells the check what it believes without that check's last message.
            for edge in range(degree):
                for frame in range(frames):
                    posterior[bits[first + edge], frame] -= block[frame * degree + edge]
                    block[frame * degree + edge] = posterior[bits[first + edge], frame]
            if check_node(block, block, frames, degree, SUM_PRODUCT, 1, 0) != OK:
                with gil:
                    raise ValueError("an LLR is NaN")
            for edge in range(degree):
                for frame in range(frames):
                    posterior[bits[first + edge], frame] += block[frame * degree + edge]
    return posteriors.T
