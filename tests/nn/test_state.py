"""Training resumes bit for bit, however it was paused."""

import copy
import json
import pickle

import numpy as np
import pytest

from pybp import nn
from tests.nn.support import OPTIMIZERS, assert_same_state, mlp, problem


def through_json(net):
    description, arrays = net.get_state()
    return nn.Sequential.from_state(json.loads(json.dumps(description)), arrays)


PAUSES = {
    "none": lambda net: net,
    "pickle": lambda net: pickle.loads(pickle.dumps(net)),
    "deepcopy": copy.deepcopy,
    "state": through_json,
}


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("pause", PAUSES)
@pytest.mark.parametrize("batch_size", [1, 8])
def test_five_fits_of_one_epoch_equal_one_fit_of_five(pause, batch_size):
    for optimizer in [*OPTIMIZERS, nn.Adam(0.01, schedule=nn.CosineDecay(5, warmup=1))]:
        whole, parts = (mlp([5, 9, 3], dropout=0.2, input_scale=0.5) for _ in range(2))
        X, y = problem(whole, 20)
        expected = whole.fit(X, y, 5, batch_size, optimizer).loss
        losses = []
        for _ in range(5):
            losses += parts.fit(X, y, 1, batch_size, optimizer).loss
            parts = PAUSES[pause](parts)
        assert losses == expected
        assert_same_state(parts, whole)


@pytest.mark.parametrize("pause", ["pickle", "deepcopy", "state"])
def test_a_copy_keeps_its_class_and_shares_nothing(pause):
    net = nn.Perceptron(np.int64(2), seed=np.int64(1))
    other = PAUSES[pause](net)
    other.parameters["0.bias"][:] = 1
    assert type(other) is nn.Perceptron
    assert (net.predict([0, 0]), other.predict([0, 0])) == (0, 1)


def test_pickle_keeps_what_the_user_attached():
    net = nn.MLP([2, 1])
    net.note = "best so far"
    assert PAUSES["pickle"](net).note == "best so far"


def test_another_kind_of_optimizer_starts_afresh():
    net = mlp([5, 3])
    X, y = problem(net, 20)
    net.fit(X, y, optimizer=nn.SGD(0.1, 0.9))
    fresh = copy.deepcopy(net)
    fresh.reset_optimizer()
    for each in (net, fresh):
        each.fit(X, y, optimizer=nn.Adam())
    assert_same_state(net, fresh)
    net.fit(X, y, optimizer=nn.Adam(0.5))
    assert net.get_state()[0]["updates"] == 2


@pytest.mark.usefixtures("backend")
def test_parameters_are_live_views():
    net = nn.LMS(2)
    weight = net.parameters["0.weight"]
    net.parameters["0.weight"] = [[1], [2]]
    net.parameters["0.bias"] += 4
    assert net.predict([1, 1]) == 7
    net.fit([[1, 0]], [6], optimizer=nn.SGD(1))
    assert weight.tolist() == [[2], [2]]
    with pytest.raises(ValueError, match=r"\(2, 1\); got \(1, 2\)"):
        net.parameters["0.weight"] = [[1, 2]]


def test_the_seed_fixes_the_weights_and_none_draws_one():
    first, second = nn.MLP([3, 2]), nn.MLP([3, 2])
    assert (first.flat_parameters != second.flat_parameters).any()
    assert_same_state(first, nn.MLP([3, 2], seed=first.seed))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d, a: d.update(version=99), "upgrade pybp"),
        (lambda d, a: d.pop("seed"), "lacks the entry 'seed'"),
        (lambda d, a: d.update(layers=3), "damaged"),
        (lambda d, a: d.update(inputs=10**8), r"0.weight must be .* \(100000000, 2\)"),
        (lambda d, a: d["layers"][0].update(kind="eval"), "kind must be one of"),
        (lambda d, a: d.update(moments=["mean"]), "moments must be one of"),
        (lambda d, a: a.pop("0.bias"), r"missing \['0.bias'\]"),
        (lambda d, a: a.update({"0.bias": np.zeros(2)}), "must be float32 .* got float64"),
    ],
)
def test_a_damaged_state_is_refused_with_the_cause(damage, message):
    description, arrays = nn.MLP([3, 2]).get_state()
    damage(description, arrays)
    with pytest.raises(ValueError, match=message):
        nn.Sequential.from_state(description, arrays)
