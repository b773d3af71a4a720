"""Numbers near 1e-40 count as zero inside the kernels, so they cannot slow a step down."""

import numpy as np
import pytest

import pybp
from pybp import nn

pytestmark = pytest.mark.usefixtures("isa")
# One row at a time, a batch, and a batch that two threads share.
each_way = pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (256, 1), (256, 2)])


@each_way
def test_subnormal_weights_count_as_zero(batch_size, threads):
    net = nn.MLP([300, 300], output="identity")
    net.parameters["0.weight"] = 1e-40
    X = np.full((batch_size, 300), 1e38, np.float32)
    assert (X @ net.parameters["0.weight"] > 1).all()
    with pybp.config(threads=threads):
        assert not net.predict(X).any()
        assert net.fit(X, 0 * X, batch_size=batch_size).loss == [0]


@each_way
def test_subnormal_moments_of_adam_become_zero(batch_size, threads):
    net, zeros = nn.MLP([300, 300], output="identity"), np.zeros((batch_size, 300))
    net.fit(zeros, zeros)
    description, arrays = net.get_state()
    moments = [name for name in arrays if name.startswith("mean")]
    for name in moments:
        arrays[name][...] = 1e-40
    net = nn.Sequential.from_state(description, arrays)
    with pybp.config(threads=threads):
        net.fit(zeros, zeros, batch_size=batch_size)
    assert [net.get_state()[1][name].any() for name in moments] == [False] * 4
