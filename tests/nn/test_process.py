"""Threads, signals, forks and the floating-point mode."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import pybp
from pybp import nn
from tests.nn.support import assert_same_state, mlp, problem
from tests.support import assert_answers_ctrl_c, run_python

# Large enough to be shared among four threads.
SIZES = [300, 330, 70, 5]


@pytest.mark.parametrize(
    ("form", "settings"),
    [
        (np.asarray, {"batch_size": 250, "l2": 0.01}),
        (np.asarray, {"batch_size": 250, "clip_norm": 0.1, "gradient_norms": True}),
        (np.asarray, {"batch_size": None, "class_weight": "balanced"}),
        (scipy.sparse.csr_array, {"batch_size": 250}),
    ],
)
def test_any_number_of_threads_gives_the_same_bits(form, settings):
    results = []
    for threads in (1, 3, 4):
        net = mlp(SIZES, "relu", dropout=0.1)
        X, y = problem(net, 753)
        X = form(X * (X > 1))
        with pybp.config(threads=threads):
            history = net.fit(X, y, epochs=2, **settings)
            records = history.loss, history.gradient_norms
            results.append([net.get_state(), records, net.predict(X), net.gradients(X, y)])
        np.testing.assert_equal(results[-1], results[0])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("sizes", [[401, 250, 70, 5], [401, 250]], ids=str)
def test_a_first_layer_shared_by_columns_gives_the_same_bits(precision, sizes):
    results = []
    for threads in (1, 2, 4):
        net = mlp(sizes, dropout=0.1)
        X, y = problem(net, 2 * 61 + 3)
        with pybp.config(threads=threads):
            history = net.fit(X, y, 2, 61, l2=0.01, gradient_norms=True, precision=precision)
        results.append([net.get_state(), history.loss, history.gradient_norms])
        np.testing.assert_equal(results[-1], results[0])


def test_a_fit_long_enough_to_try_both_team_sizes_gives_the_same_bits():
    nets = [mlp([200, 200, 3]) for _ in range(2)]
    X, y = problem(nets[0], 1000)
    for net, threads in zip(nets, (1, 2), strict=True):
        with pybp.config(threads=threads):
            net.fit(X, y, epochs=150, batch_size=64)
    assert_same_state(*nets)


def test_four_python_threads_predict_at_once():
    net = mlp(SIZES)
    batches = [problem(net, rows, seed=rows)[0] for rows in (1, 7, 100, 500)] * 10
    expected = [net.predict(X) for X in batches]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(net.predict, batches)), expected)


def test_four_python_threads_train_their_own_networks():
    def trained(seed):
        net = mlp(SIZES, seed=seed)
        net.fit(*problem(net, 400), batch_size=200)
        return net

    with ThreadPoolExecutor(4) as pool:
        for seed, net in enumerate(pool.map(trained, range(4))):
            assert_same_state(net, trained(seed))


@pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (256, 1), (256, 2), (None, 2)])
def test_ctrl_c_stops_a_fit_within_an_epoch_and_keeps_its_progress(batch_size, threads):
    net = mlp(SIZES)
    before = net.flat_parameters.copy()
    X, y = np.broadcast_to(np.float32(0.1), (10**6, 300)), np.zeros(10**6, int)
    with pybp.config(threads=threads):
        assert_answers_ctrl_c(lambda: net.fit(X, y, epochs=10**9, batch_size=batch_size))
    assert batch_size is None or (net.flat_parameters != before).any()
    assert np.isfinite(net.fit(X[:9], y[:9]).loss[0])


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_large_fit_while_it_sets_up(threads):
    net = nn.MLP([4000, 4000, 1], seed=0)
    before = net.flat_parameters.copy()
    X = np.ones((512, 4000), np.float32)

    def fit():
        net.reset_optimizer()
        net.fit(X, X[:, 0], epochs=10**6, batch_size=128)

    with pybp.config(threads=threads):
        for after in (0.005, 0.03, 0.1):
            assert_answers_ctrl_c(fit, after)
            assert net._state.epochs > 0 or (net.flat_parameters == before).all()


def test_ctrl_c_stops_a_long_shuffle():
    X = np.broadcast_to(np.float32(1), (10**8, 1))
    assert_answers_ctrl_c(lambda: nn.LMS(1).fit(X, X, epochs=10**6), after=0.1)


def test_ctrl_c_stops_many_tiny_epochs():
    assert_answers_ctrl_c(lambda: nn.MLP([2, 1]).fit([[0, 1]], [1], epochs=10**12))


def test_ctrl_c_stops_a_prediction():
    net = mlp([1000, 2000, 2])
    X = np.broadcast_to(np.float32(0.1), (10**7, 1000))
    assert_answers_ctrl_c(lambda: net.predict(X))


def test_a_forked_child_trains():
    run_python(f"""
        import os, numpy as np, pybp
        pybp.config(threads=2)
        net = pybp.nn.MLP({SIZES})
        def train():
            net.fit(np.ones((500, 300)), np.ones((500, 5)), batch_size=250)
        train()
        if os.fork() == 0:
            train()
            os._exit(0)
        assert os.wait()[1] == 0
    """)


def test_subnormals_are_flushed_inside_a_fit_and_only_there():
    # Flushed moments cannot slow an update down.
    net = nn.LMS(1)
    optimizer = nn.SGD(1, momentum=0.9)
    net.fit([[1]], [1e-30], optimizer=optimizer)
    net.fit([[0]], [0], epochs=200, optimizer=optimizer)
    assert net.get_state()[1]["velocity.0.weight"] == 0
    net.predict(np.ones(1))
    assert np.finfo(np.float32).tiny / np.float32(2) > 0


def test_ten_thousand_networks_leave_memory_flat():
    run_python("""
        import resource, numpy as np
        from pybp import nn
        X = np.ones((2, 30))
        def peak_after(count):
            for _ in range(count):
                net = nn.MLP([30, 30], seed=0)
                net.fit(X, X)
                net.predict(X)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak_after(500)
        assert peak_after(10_000) < 1.05 * before
    """)
