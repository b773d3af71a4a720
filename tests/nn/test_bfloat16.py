"""Mixed precision."""

import copy

import numpy as np
import pytest
import scipy.sparse

import pybp
from pybp import _backend, nn
from tests.nn.support import assert_same_state, mlp, problem
from tests.support import AWKWARD_SIZES, on_reference

needs_bfloat16 = pytest.mark.skipif(
    not _backend.kernels.bfloat16_available(), reason="needs a processor with AVX512-BF16"
)


def trained(net, X, y, precision="bfloat16", **settings):
    net = copy.deepcopy(net)
    settings = {"batch_size": 64, "optimizer": nn.SGD(0.1), "precision": precision} | settings
    assert net.fit(X, y, **settings).precision == precision
    return net


def assert_rounds_like_the_reference(net, X, y, **settings):
    # A last-bit difference now and then tips one operand to the next bfloat16, so the back ends are
    # not equal. They must be much closer to each other than to float32, where all operands differ.
    ours = trained(net, X, y, **settings).flat_parameters
    twin = on_reference(trained, net, X, y, **settings).flat_parameters
    exact = trained(net, X, y, "float32", **settings).flat_parameters
    assert np.linalg.norm(ours - twin) < 0.25 * np.linalg.norm(exact - twin)


@needs_bfloat16
@pytest.mark.parametrize("position", range(4))
def test_sizes_around_each_vector_width_match_the_reference(position):
    for size in [*AWKWARD_SIZES, 47, 49, 97, 513]:
        rows, *sizes = (size if i == position else usual for i, usual in enumerate([21, 9, 7, 5]))
        net = mlp(sizes, output="sigmoid")
        assert_rounds_like_the_reference(net, *problem(net, rows), batch_size=600)


@needs_bfloat16
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_updates_reach_the_rounded_weights(form):
    net = mlp([50, 70, 51, 4], "relu", dropout=0.1)
    X, y = problem(net, 129)
    assert_rounds_like_the_reference(net, form(X), y, clip_norm=1, l2=0.01)


@needs_bfloat16
def test_threads_and_pauses_change_no_bit():
    net = mlp([301, 330, 70, 5], "relu")
    X, y = problem(net, 753)
    with pybp.config(threads=1):
        expected = trained(net, X, y, epochs=2, batch_size=251)
    with pybp.config(threads=3):
        for _ in range(2):
            net = trained(net, X, y, batch_size=251)
    assert_same_state(net, expected)


def test_history_reports_the_precision_that_was_used(isa):
    net = mlp([9, 7, 5])
    X, y = problem(net, 64)
    plain = trained(net, X, y, "float32")
    used = net.fit(X, y, 1, 64, nn.SGD(0.1), precision="bfloat16").precision
    assert (used == "float32") == (net.flat_parameters == plain.flat_parameters).all()
    assert isa == "avx512" or used == "float32"
    assert net.fit(X, y, batch_size=1, precision="bfloat16").precision == "float32"


def test_a_float64_network_refuses_bfloat16():
    net = mlp([9, 5], dtype="float64")
    with pytest.raises(ValueError, match="float64 network must be one of 'float64'"):
        net.fit(*problem(net, 4), precision="bfloat16")
