"""What each setting of `fit` and of the optimisers does."""

import time

import numpy as np
import pytest

from pybp import nn
from pybp.nn._samples import checked_samples
from pybp.nn._training import Recipe, loss_and_gradient, train_epochs
from tests.nn.support import mlp, problem

pytestmark = pytest.mark.usefixtures("backend")


def step_of(net, X, y, optimizer, **settings):
    """What one epoch adds to the parameters."""
    before = net.flat_parameters.copy()
    net.fit(X, y, optimizer=optimizer, **{"batch_size": None} | settings)
    return net.flat_parameters - before


def flat_gradient(net, X, y, **settings):
    return np.concatenate([g.ravel() for g in net.gradients(X, y, **settings)[1].values()])


@pytest.fixture
def case():
    net = mlp([4, 6, 3], dtype="float64")
    return net, *problem(net, 12)


def test_clip_norm_scales_the_whole_gradient(case):
    gradient = flat_gradient(*case)
    expected = -0.01 * gradient / np.linalg.norm(gradient)
    np.testing.assert_allclose(step_of(*case, nn.SGD(1), clip_norm=0.01), expected)
    gradient = flat_gradient(*case)
    np.testing.assert_allclose(step_of(*case, nn.SGD(1), clip_norm=100), -gradient)


def test_clip_norm_tames_a_gradient_whose_square_overflows():
    net = nn.LMS(1)
    assert np.linalg.norm(step_of(net, [[1e15]], [1e10], nn.SGD(1), clip_norm=2)) == pytest.approx(
        2
    )


def test_clip_value_limits_each_element(case):
    expected = -flat_gradient(*case).clip(-0.02, 0.02)
    np.testing.assert_allclose(step_of(*case, nn.SGD(1), clip_value=0.02), expected)


@pytest.mark.parametrize("batch_size", [1, None])
def test_l2_and_decay_shrink_the_weights_but_not_the_biases(batch_size):
    for optimizer, l2 in [(nn.SGD(0.5), 0.2), (nn.Adam(0.5, weight_decay=0.2), 0)]:
        net = nn.LMS(1, dtype="float64")
        net.flat_parameters[:] = [3, 2]
        rows = batch_size or 2
        history = net.fit([[0]] * rows, [2] * rows, 1, batch_size, optimizer, l2=l2)
        np.testing.assert_allclose(net.flat_parameters, [2.7, 2])
        assert history.loss == pytest.approx([l2 / 2 * 9])


def test_sample_weights_count_at_a_batch_size_of_one():
    net = nn.LMS(1, seed=0)
    net.fit([[0], [0]], [0, 1], epochs=600, sample_weight=[1, 3])
    assert net.predict([0])[0] == pytest.approx(0.75, abs=0.02)


def test_class_weights_equal_their_sample_weights(case):
    y = case[2]
    balanced = len(y) / (3 * np.bincount(y))
    expected = flat_gradient(*case, sample_weight=balanced[y])
    for class_weight in ("balanced", balanced, dict(enumerate(balanced))):
        np.testing.assert_allclose(flat_gradient(*case, class_weight=class_weight), expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    net = nn.Sequential(4000, [nn.Dropout(0.3), nn.Dense(1, "identity")], seed=0)
    net.flat_parameters[:] = 0
    X, y = np.ones((1, 4000)), [-1]
    masks = []
    for _ in range(2):
        masks.append(net.gradients(X, y, dropout=True)[1]["1.weight"])
        np.testing.assert_allclose(np.unique(masks[-1]), [0, 1 / 0.7], rtol=1e-6)
        net.fit(X, y, optimizer=nn.SGD(0))
    assert (masks[0] == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert ((masks[0] == 0) & (masks[1] == 0)).mean() == pytest.approx(0.09, abs=0.02)
    net.flat_parameters[:] = 1
    assert net.predict(X) == 4001


def test_each_epoch_takes_every_row_once_in_a_new_order():
    # Each update halves the weights, so a row's weight tells its place in the epoch.
    net = nn.LMS(3, dtype="float64", seed=0)
    optimizer = nn.SGD(1e-9, weight_decay=0.5e9)
    orders = set()
    for _ in range(60):
        net.flat_parameters[:] = 0
        net.fit(np.eye(3), np.ones(3), optimizer=optimizer)
        orders.add(tuple((net.parameters["0.weight"][:, 0] * 4e9).round()))
    assert len(orders) == 6
    assert all(sorted(order) == [1, 2, 4] for order in orders)


def travelled(net, schedule, epochs):
    """The sum of the schedule's factors, over two updates an epoch."""
    optimizer = nn.SGD(1, schedule=schedule)
    settings = {"epochs": epochs, "batch_size": 1, "clip_value": 1}
    return step_of(net, [[0], [0]], [1e6, 1e6], optimizer, **settings)[1]


def test_a_schedule_sets_each_updates_rate_and_continues_across_fits():
    net = nn.LMS(1, dtype="float64")
    assert travelled(net, nn.ExponentialDecay(0.25), 1) == 1 + 0.5
    assert travelled(net, nn.ExponentialDecay(0.25), 1) == 0.25 + 0.125
    assert travelled(net, nn.StepDecay(0.5, every=2), 3) == 4 + 1
    assert travelled(net, lambda epoch: 3 if epoch < 1 else 7, 2) == 6 + 14


def test_gradient_norms_are_those_of_each_layer(case):
    net, X, y = case
    gradients = net.gradients(X, y)[1]
    norms = net.fit(X, y, batch_size=None, clip_norm=1e-3, gradient_norms=True).gradient_norms
    for layer in (0, 1):
        squares = sum((gradients[f"{layer}.{name}"] ** 2).sum() for name in ("weight", "bias"))
        assert norms[layer] == pytest.approx([np.sqrt(squares)])


def test_early_stopping_restores_the_best_weights(case):
    net, X, y = case
    validation = problem(net, 12, seed=1)
    seen = []
    history = net.fit(
        X,
        y,
        epochs=500,
        optimizer=nn.Adam(0.02),
        validation_data=validation,
        patience=4,
        callback=lambda _: seen.append(net.flat_parameters.copy()),
    )
    assert history.stopped_by == "patience"
    assert history.best_epoch == np.argmin(history.validation_loss) == history.epochs - 5
    assert net.evaluate(*validation) == min(history.validation_loss)
    np.testing.assert_array_equal(net.flat_parameters, seen[history.best_epoch])


def test_patience_without_validation_data_watches_the_training_loss(case):
    net, X, y = case
    history = net.fit(X, y, epochs=500, patience=3, min_delta=10)
    assert (history.epochs, history.stopped_by) == (4, "patience")


def test_a_callback_stops_the_fit_only_by_returning_true(case):
    net, X, y = case
    history = net.fit(X, y, epochs=9, callback=lambda history: history.epochs == 3 or "go on")
    assert (history.epochs, history.stopped_by) == (3, "callback")


@pytest.mark.parametrize("batch_size", [1, 4])
def test_the_time_limit_cuts_a_long_epoch_short(batch_size):
    net = mlp([1000, 1000, 2])
    before = net.flat_parameters.copy()
    X = np.broadcast_to(np.float32(0.1), (3 * 10**6, 1000))
    start = time.monotonic()
    history = net.fit(X, np.zeros(len(X), int), 9, batch_size, shuffle=False, time_limit=0.05)
    assert time.monotonic() - start < 20
    assert (history.epochs, history.stopped_by) == (1, "time_limit")
    assert np.isfinite(history.loss[0])
    assert (net.flat_parameters != before).any()


def test_zero_epochs_change_nothing(case):
    assert not step_of(*case, nn.Adam(), epochs=0).any()


def test_the_progress_bar_shows_only_when_asked_for_in_a_log(case, capsys):
    net, X, y = case
    net.fit(X, y, epochs=3)
    assert capsys.readouterr().err == ""
    net.fit(X, y, epochs=3, progress=True)
    assert "3/3" in capsys.readouterr().err


def test_history_plots_both_curves(case):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    net, X, y = case
    history = net.fit(X, y, epochs=3, validation_data=(X, y))
    lines = history.plot(ax=figure.subplots()).get_lines()
    assert [list(line.get_ydata()) for line in lines] == [history.loss, history.validation_loss]


def test_history_saves_its_plot(tmp_path):
    pytest.importorskip("matplotlib")
    history = nn.History(loss=[2, 1])
    history.plot(tmp_path / "loss.png")
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="the suffix of"):
        history.plot(tmp_path / "loss.txt")


@pytest.mark.parametrize("batch_size", [1, 5])
@pytest.mark.parametrize(
    ("solver", "optimizer"), [("sgd", nn.SGD(0.01, 0.9, nesterov=True)), ("adam", nn.Adam(0.01))]
)
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_per_batch_reproduces_scikit_learn(solver, optimizer, batch_size):
    peer = pytest.importorskip("sklearn.neural_network").MLPRegressor(
        hidden_layer_sizes=(6,),
        loss="poisson",
        solver=solver,
        alpha=0.1,
        batch_size=batch_size,
        learning_rate_init=0.01,
        shuffle=False,
        max_iter=1,
        warm_start=True,
        random_state=0,
    )
    net = mlp([4, 6, 2], "relu", "exp", dtype="float64")
    X, y = problem(net, 12)
    weights = np.linspace(0.5, 3, 12)

    def peer_parameters():
        pairs = zip(peer.coefs_, peer.intercepts_, strict=True)
        return np.concatenate([array.ravel() for pair in pairs for array in pair])

    peer.fit(X, y)
    net.flat_parameters[:] = peer_parameters()
    peer.set_params(max_iter=10).fit(X, y, sample_weight=weights)
    samples = checked_samples(net, X, y, weights)
    recipe = Recipe(optimizer, batch_size, shuffle=False, l2=0.1, per_batch=True)
    losses = train_epochs(net, samples, recipe, 10).losses
    np.testing.assert_allclose(net.flat_parameters, peer_parameters(), rtol=0, atol=1e-10)
    np.testing.assert_allclose(losses, peer.loss_curve_[1:])
    expected = net.gradients(X, y, sample_weight=weights, l2=0.1 / weights.sum())[0]
    assert loss_and_gradient(net, samples, 0.1, per_batch=True)[0] == pytest.approx(expected)


@pytest.mark.parametrize("batch_size", [1, 2])
def test_the_reported_share_scales_the_data_loss_alone(batch_size):
    net = nn.LMS(1, dtype="float64")
    net.flat_parameters[:] = [3, 0]
    samples = checked_samples(net, [[0]] * batch_size, [4] * batch_size)
    recipe = Recipe(nn.SGD(1), batch_size, l2=1, reported_share=0.25)
    assert train_epochs(net, samples, recipe).losses == [8 / 4 + 9 / 2]
    assert net.flat_parameters.tolist() == [0, 4]
