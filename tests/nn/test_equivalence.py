"""The kernels against the reference, on every instruction set."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from pybp import nn
from pybp.nn._samples import checked_samples
from pybp.nn._training import Recipe, train_epochs
from tests.nn.support import (
    HEADS,
    HIDDEN,
    OPTIMIZERS,
    assert_close,
    assert_fit_matches_reference,
    assert_passes_match_reference,
    assert_same_state,
    mlp,
    problem,
)
from tests.support import AWKWARD_SIZES, on_reference

pytestmark = pytest.mark.usefixtures("isa")
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])
# Around the vector widths, and also the height of a patch of weights.
SIZES = [*AWKWARD_SIZES, 47, 48, 49, 97, 128, 129]


@each_dtype
@pytest.mark.parametrize("position", range(3))
def test_widths_around_each_vector_width(dtype, position):
    for size in SIZES:
        sizes = [5, 6, 3]
        sizes[position] = size
        net = mlp(sizes, output="softmax" if sizes[-1] > 1 else "sigmoid", dtype=dtype)
        X, y = problem(net, 11)
        assert_passes_match_reference(net, X, y)
        for batch_size in (1, 7):
            assert_fit_matches_reference(net, X, y, batch_size=batch_size, optimizer=OPTIMIZERS[1])


@each_dtype
@pytest.mark.parametrize("sizes", [[9, 70, 20, 5], [9, 113, 1], [67, 1]], ids=str)
def test_row_counts_around_each_tile_and_chunk(dtype, sizes):
    for rows in [*SIZES, 95, 96, 191, 193, 511, 512, 513, 1100]:
        net = mlp(sizes, output="softmax" if sizes[-1] > 1 else "sigmoid", dtype=dtype)
        X, y = problem(net, rows)
        assert_passes_match_reference(net, X, y)
        assert_fit_matches_reference(net, X, y, epochs=2, batch_size=None, optimizer=OPTIMIZERS[1])


@each_dtype
@pytest.mark.parametrize(("output", "loss"), HEADS)
def test_every_activation_and_loss(dtype, output, loss):
    for activation in HIDDEN:
        net = mlp([7, 19, 18], activation, output, loss=loss, dtype=dtype)
        X, y = problem(net, 21)
        assert_passes_match_reference(net, X, y)
        for batch_size in (1, 17):
            assert_fit_matches_reference(net, X, y, batch_size=batch_size, optimizer=nn.SGD(0.003))


@each_dtype
@pytest.mark.parametrize("optimizer", OPTIMIZERS, ids=repr)
@pytest.mark.parametrize("batch_size", [1, 8])
@pytest.mark.parametrize(
    "settings",
    [
        {"shuffle": False},
        {"l2": 0.05, "class_weight": "balanced"},
        {"clip_norm": 0.3, "l2": 0.05},
        {"clip_value": 0.02, "gradient_norms": True},
    ],
    ids=str,
)
def test_every_optimizer_and_setting(dtype, optimizer, batch_size, settings):
    net = mlp([5, 18, 4], dropout=0.25, dtype=dtype)
    X, y = problem(net, 19)
    assert_fit_matches_reference(
        net, X, y, epochs=2, batch_size=batch_size, optimizer=optimizer, **settings
    )


@each_dtype
@pytest.mark.parametrize("batch_size", [1, 50, None])
def test_sparse_rows(dtype, batch_size):
    net = mlp([130, 70, 3], dtype=dtype, input_scale=0.5)
    X, y = problem(net, 30 if batch_size == 1 else 600)
    X = scipy.sparse.csr_array(X * (X > 2))
    assert_close(net.predict(X), net.predict(X.toarray()), dtype)
    assert_passes_match_reference(net, X, y)
    assert_fit_matches_reference(net, X, y, batch_size=batch_size, optimizer=OPTIMIZERS[3], l2=0.01)


@pytest.mark.parametrize("batch_size", [1, 4])
def test_a_subset_with_weights_divided_per_batch(batch_size):
    nets = [mlp([4, 5, 3], dtype="float64") for _ in range(2)]
    samples = checked_samples(nets[0], *problem(nets[0], 12), sample_weight=np.arange(12) % 3)
    samples = samples.subset([11, 2, 5, 5, 0, 7, 1, 4, 3])
    recipe = Recipe(nn.SGD(0.1), batch_size, l2=0.3, per_batch=True)
    losses = train_epochs(nets[0], samples, recipe, 3).losses
    assert_close(losses, on_reference(train_epochs, nets[1], samples, recipe, 3).losses, "float64")
    assert_close(nets[0].flat_parameters, nets[1].flat_parameters, "float64")


@given(
    sizes=st.lists(st.integers(2, 70), min_size=2, max_size=5),
    activation=st.sampled_from(HIDDEN),
    head=st.sampled_from([head for head in HEADS if head[0] != "exp"]),
    rows=st.integers(1, 40),
    batch_size=st.integers(1, 40),
    rate=st.sampled_from([0.002, 0.0005]),
    adam=st.booleans(),
    dropout=st.sampled_from([0, 0.3]),
    seed=st.integers(0, 2**64 - 1),
)
def test_random_networks(sizes, activation, head, rows, batch_size, rate, adam, dropout, seed):
    output, loss = head
    net = mlp(sizes, activation, output, seed, loss=loss, dropout=dropout, dtype="float64")
    X, y = problem(net, rows, seed)
    assert_passes_match_reference(net, X, y, dropout=True, l2=0.01)
    schedule = nn.CosineDecay(2, warmup=0.5)
    optimizer = nn.Adam(rate, epsilon=1e-3) if adam else nn.SGD(rate, 0.5, schedule=schedule)
    assert_fit_matches_reference(net, X, y, epochs=2, batch_size=batch_size, optimizer=optimizer)


@each_dtype
@pytest.mark.parametrize(("outputs", "output"), [(10, "softmax"), (1, "identity")])
def test_a_row_predicts_the_same_alone_and_in_any_batch(dtype, outputs, output):
    net = mlp([33, 70, outputs], output=output, dtype=dtype)
    X = problem(net, 250)[0]
    together = net.predict(X)
    np.testing.assert_array_equal([net.predict(row) for row in X], together)
    np.testing.assert_array_equal(net.predict(X[5:18]), together[5:18])


def test_layers_too_large_for_the_cache():
    net = mlp([1030, 70, 1100, 3], "relu", dtype="float64")
    X, y = problem(net, 100)
    assert_passes_match_reference(net, X, y)
    for rows in (1, 9):
        np.testing.assert_array_equal(net.predict(X[:rows]), net.predict(X)[:rows])


def with_zeros(X, share):
    return X * (np.random.default_rng(1).random(X.shape) >= share)


@each_dtype
@pytest.mark.parametrize("share", [0.5, 0.9, 1])
@pytest.mark.parametrize("inputs", [32, 63, 64, 65, 131, 200, 1024, 1100])
def test_products_that_skip_zeros(dtype, share, inputs):
    for rows in (16, 33, 67, 259):
        net = mlp([inputs, 129, 70, 3], "relu", dtype=dtype)
        X, y = problem(net, rows)
        X = with_zeros(X, share)
        # A single row goes through the plain product.
        np.testing.assert_array_equal([net.predict(row) for row in X], net.predict(X))
        assert_passes_match_reference(net, X, y)
        assert_fit_matches_reference(net, X, y, batch_size=None, optimizer=OPTIMIZERS[1])


@each_dtype
@pytest.mark.parametrize("share", [0, 0.9])
@pytest.mark.parametrize(
    "settings",
    [
        {"batch_size": 5},
        {"batch_size": 67, "shuffle": False},
        {"batch_size": 67, "clip_norm": 0.1},
        {"batch_size": 67, "precision": "bfloat16"},
        {"batch_size": None},
    ],
    ids=str,
)
def test_long_rows_read_in_place_train_like_copied_ones(dtype, share, settings):
    if dtype == "float64":
        settings = settings | {"precision": None}
    for inputs in (129, 161, 208):
        X, y = problem(mlp([inputs, 3], dtype=dtype), 530)
        X = with_zeros(X, share)
        among_nan = np.pad(X[::-1], [(0, 0), (1, 2)], constant_values=np.nan)[::-1, 1:-2]
        scattered = np.repeat(X, 2, axis=1)[:, ::2]
        nets = [mlp([inputs, 81, 3], dtype=dtype) for _ in range(3)]
        for net, form in zip(nets, (scattered, X, among_nan), strict=True):
            net.fit(form, y, **settings)
            assert_same_state(net, nets[0])


@each_dtype
@pytest.mark.parametrize("element", ["float32", "float64", "uint8"])
def test_column_major_rows_predict_the_same(dtype, element):
    for rows, columns in [(16, 2), (17, 16), (191, 17), (401, 35)]:
        net = mlp([columns, 3], dtype=dtype, input_scale=0.01)
        X = np.random.default_rng(0).integers(0, 256, (rows, columns)).astype(element)
        np.testing.assert_array_equal(net.predict(np.asfortranarray(X)), net.predict(X))
