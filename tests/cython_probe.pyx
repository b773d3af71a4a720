# cython: language_level=3
"""Calls each function of pybp.cython_ops without the GIL, for test_cython.py."""

from cython cimport floating

from pybp cimport cython_ops
from pybp.cython_ops cimport check_node, sigmoid, sigmoid_backward

RULES = {
    "sum-product": cython_ops.SUM_PRODUCT,
    "tanh": cython_ops.TANH,
    "gallager-phi": cython_ops.GALLAGER_PHI,
    "min-sum": cython_ops.MIN_SUM,
}
OK, NAN_INPUT, BAD_ARGUMENT = cython_ops.OK, cython_ops.NAN_INPUT, cython_ops.BAD_ARGUMENT


def forward(floating[::1] x, floating[::1] out):
    with nogil:
        sigmoid(&x[0], &out[0], x.shape[0])


def backward(const floating[::1] y, const floating[::1] grad, floating[::1] out):
    with nogil:
        sigmoid_backward(&y[0], &grad[0], &out[0], y.shape[0])


def update(
    floating[:, ::1] messages, Py_ssize_t rows, Py_ssize_t degree, int rule,
    double scale=1, double offset=0,
):
    cdef int status
    with nogil:
        status = check_node(&messages[0, 0], &messages[0, 0], rows, degree, rule, scale, offset)
    return status
