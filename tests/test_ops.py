import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import pybp
from pybp import ops
from pybp._rules import MIN_SUM_RULES, SOFT_RULES, SUM_PRODUCT_RULES
from tests.support import AWKWARD_SIZES, on_reference

FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def ulps_from_exact_sigmoid(x):
    exact = 1 / (1 + np.exp(-x.astype(np.longdouble)))
    return np.max(np.abs(ops.sigmoid(x) - exact) / np.spacing(exact.astype(x.dtype)), initial=0)


@FLOATS
def test_sigmoid_is_within_4_ulp_wherever_it_is_normal(isa, dtype):
    lowest = np.log(np.finfo(dtype).tiny) + 1e-4
    x = np.concatenate([np.linspace(lowest, 40, 200_001), np.linspace(-18, 2, 200_001)])
    assert ulps_from_exact_sigmoid(x.astype(dtype)) <= 4


@pytest.mark.slow
def test_sigmoid_is_within_4_ulp_for_every_float32_that_matters(isa):
    # Below 2^-12 in size, the series is all but exact.
    for first, last in [(2.0**-12, 17.5), (-(2.0**-12), -87.33)]:
        start, end = np.array([first, last], np.float32).view(np.uint32).tolist()
        for at in range(start, end, 2**20):
            x = np.arange(at, min(at + 2**20, end), dtype=np.uint32).view(np.float32)
            exact = 1 / (1 + np.exp(-x.astype(np.float64)))
            assert np.all(
                np.abs(ops.sigmoid(x) - exact) <= 4 * np.spacing(exact.astype(np.float32))
            )


@FLOATS
def test_sigmoid_at_the_extremes(isa, backend, dtype):
    big = np.finfo(dtype).max
    result = ops.sigmoid(np.array([-np.inf, -big, -0.0, big, np.inf, np.nan], dtype))
    np.testing.assert_array_equal(result, [0, 0, 0.5, 1, 1, np.nan])


@FLOATS
def test_every_length_and_misalignment_writes_only_its_own_elements(isa, dtype):
    x, grad = np.random.default_rng(0).normal(size=(2, 70)).astype(dtype)
    for size in AWKWARD_SIZES:
        for start in (0, 1, 3):
            part = slice(start, start + size)
            for kernel, inputs in [
                (ops.sigmoid, [x[part]]),
                (ops.sigmoid_backward, [x[part], grad[part]]),
            ]:
                out = np.full(70, 7, dtype)
                kernel(*inputs, out=out[part])
                np.testing.assert_array_max_ulp(out[part], on_reference(kernel, *inputs), 5)
                assert (np.delete(out, part) == 7).all()


@FLOATS
@pytest.mark.parametrize("start", [1, 8])
def test_an_output_too_large_for_the_cache_equals_its_parts(isa, dtype, start):
    size = 2**25 // np.dtype(dtype).itemsize + 3
    x, grad = np.random.default_rng(0).random((2, size), dtype)
    for kernel, inputs in [(ops.sigmoid, [x]), (ops.sigmoid_backward, [x, grad])]:
        out = np.full(size + 32, 7, dtype)
        with pybp.config(threads=2):
            kernel(*inputs, out=out[start : start + size])
        parts = [kernel(*(array[part] for array in inputs)) for part in np.s_[:999, 999:]]
        assert np.array_equal(out, np.concatenate([[7] * start, *parts, [7] * (32 - start)]))


@given(data=st.data(), dtype=st.sampled_from([np.float32, np.float64]))
def test_any_shape_and_stride(isa, data, dtype):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=9))
    index = data.draw(hnp.basic_indices(shape))
    x = np.asarray(np.random.default_rng(0).normal(0, 5, shape).astype(dtype)[index]).T
    assert ulps_from_exact_sigmoid(x) <= 4
    y = ops.sigmoid(x)
    assert (y.shape, y.dtype) == (x.shape, dtype)
    np.testing.assert_array_equal(ops.sigmoid_backward(y, x), x * (y * (dtype(1) - y)))


@pytest.mark.parametrize("size", [100, 600_000])
@pytest.mark.parametrize("out_part", [np.s_[:-3], np.s_[1:-2], np.s_[3:], np.s_[:2:-1]])
def test_out_may_overlap_the_input(backend, size, out_part):
    buffer = np.random.default_rng(0).normal(size=size)
    x, out = buffer[1:-2], buffer[out_part]
    expected = ops.sigmoid(x.copy())
    with pybp.config(threads=2):
        assert ops.sigmoid(x, out=out) is out
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("size", [100, 600_000])
@pytest.mark.parametrize("out_part", [np.s_[:-3], np.s_[1:-2], np.s_[3:], np.s_[:2:-1]])
@pytest.mark.parametrize("shared", [0, 1], ids=["y", "grad"])
def test_out_may_overlap_either_input_of_the_backward_pass(backend, size, out_part, shared):
    buffers = np.random.default_rng(0).random((2, size))
    (y, grad), out = buffers[:, 1:-2], buffers[shared, out_part]
    expected = grad * (y * (1 - y))
    with pybp.config(threads=2):
        assert ops.sigmoid_backward(y, grad, out=out) is out
    np.testing.assert_array_equal(out, expected)


def test_other_input_is_converted_and_broadcast(backend):
    assert ops.sigmoid([0, 0]).dtype == np.float64
    assert ops.sigmoid(np.zeros(2, np.float16)).dtype == np.float32
    assert ops.sigmoid(np.zeros(2, ">f4")).tolist() == [0.5, 0.5]
    y = np.full((3, 20_000), 0.5, np.float32)
    assert ops.sigmoid_backward(y, 2.0).dtype == np.float32
    assert (ops.sigmoid_backward(y, 2.0) == 0.5).all()
    assert (ops.sigmoid_backward(y, [[4], [8], [12]]) == [[1], [2], [3]]).all()


@pytest.mark.parametrize(
    ("x", "out", "error", "words"),
    [
        (["a"], None, TypeError, "real numbers"),
        (np.zeros(3), np.zeros(3, np.float32), TypeError, "float64; got dtype float32"),
        (np.zeros(3), [0, 0, 0], TypeError, "got list"),
        (np.zeros(3), np.zeros((3, 1)), ValueError, r"\(3,\); got \(3, 1\)"),
        (np.zeros(3), np.frombuffer(bytes(24)), ValueError, "read-only"),
    ],
)
def test_bad_arguments_are_refused(x, out, error, words):
    with pytest.raises(error, match=words):
        ops.sigmoid(x, out=out)


@FLOATS
@pytest.mark.parametrize("rule", SOFT_RULES)
def test_check_node_matches_its_twin(isa, dtype, rule):
    rng = np.random.default_rng(0)
    tolerance = 0 if rule in MIN_SUM_RULES else 300 * np.finfo(dtype).eps
    for rows, degree in [
        *((size, 6) for size in AWKWARD_SIZES),
        *((37, size) for size in AWKWARD_SIZES),
    ]:
        messages = rng.uniform(-5, 5, (rows, degree)).astype(dtype)
        expected = on_reference(ops.check_node, messages, rule)
        np.testing.assert_allclose(ops.check_node(messages, rule), expected, tolerance, tolerance)


@pytest.mark.parametrize("rule", SUM_PRODUCT_RULES)
def test_exact_rules_follow_the_definition(backend, rule):
    messages = np.random.default_rng(0).normal(0, 3, (2, 50, 5))[:, ::2].swapaxes(0, 1)
    t = np.tanh(messages / 2)
    expected = 2 * np.arctanh(t.prod(-1, keepdims=True) / t)
    np.testing.assert_allclose(ops.check_node(messages, rule), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("rule", ["sum-product", "gallager-phi"])
def test_large_llrs_stay_accurate_in_float32(isa, rule):
    result = ops.check_node(np.array([40, -70, np.inf], np.float32), rule)
    np.testing.assert_allclose(result, [-70, 40, -40], rtol=1e-5)


def test_min_sum_and_its_corrections(backend):
    messages = [4.0, -0.25, np.inf, 2.0]
    assert ops.check_node(messages).tolist() == [-0.25, 2, -0.25, -0.25]
    assert ops.check_node(messages, "normalized-min-sum", scale=0.5).tolist() == [
        -0.125,
        1,
        -0.125,
        -0.125,
    ]
    assert ops.check_node(messages, "offset-min-sum", offset=0.5).tolist() == [0, 1.5, 0, 0]
    assert ops.check_node([-np.inf, 1.0]).tolist() == [1, -np.inf]
    assert ops.check_node(np.zeros((3, 0))).shape == (3, 0)


def test_check_node_refuses_nan_and_hard_rules(backend):
    with pytest.raises(ValueError, match=r"messages\[1, 0\] is NaN"):
        ops.check_node([[1, 2], [np.nan, 3]])
    with pytest.raises(ValueError, match="'min-sum'"):
        ops.check_node([1, 2], "gallager-a")
