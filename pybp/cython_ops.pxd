# pybp's kernels for compiled code. They run on the caller's thread, with or without the GIL, on the
# instruction set that pybp.config has chosen. Arrays are contiguous. An output may be one of the
# inputs, but may not overlap one otherwise.

ctypedef fused real:
    float
    double

# The rules of check_node.
cdef enum:
    SUM_PRODUCT = 0
    TANH = 1
    GALLAGER_PHI = 2
    MIN_SUM = 3

# What check_node returns.
cdef enum:
    OK = 0
    NAN_INPUT = 1
    BAD_ARGUMENT = 2
    NO_MEMORY = 3

# out = 1 / (1 + exp(-x))
cdef void sigmoid(const real* x, real* out, Py_ssize_t count) noexcept nogil

# out = grad * y * (1 - y), where y is the sigmoid's output
cdef void sigmoid_backward(
    const real* y, const real* grad, real* out, Py_ssize_t count
) noexcept nogil

# The extrinsic LLRs that checks send, from the (rows, degree) LLRs that they receive. MIN_SUM sends
# max(scale * minimum - offset, 0); the other rules take scale 1 and offset 0.
cdef int check_node(
    const real* messages, real* out, Py_ssize_t rows, Py_ssize_t degree,
    int rule, double scale, double offset,
) noexcept nogil
