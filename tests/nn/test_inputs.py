"""Data as users have it is accepted, and bad input is refused with its cause."""

import copy
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from pybp import nn
from tests.nn.support import assert_close, assert_same_state, mlp, problem

PIXELS = np.random.default_rng(0).integers(0, 100, (40, 19))
LABELS = np.arange(40) % 3


def read_only(array):
    array = array.astype(np.float32)
    array.flags.writeable = False
    return array


def misaligned(array):
    data = b"\0" + array.astype(np.float32).tobytes()
    return np.frombuffer(data, np.float32, offset=1).reshape(array.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "mixed frame": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "float32"}),
    "fortran": np.asfortranarray,
    "slice": lambda X: X.astype(np.float32).repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].astype(np.float32)[::-1, ::-1],
    "read-only": read_only,
    "misaligned": misaligned,
    **{
        code: lambda X, code=code: X.astype(code)
        for code in ["f2", "f8", ">f4", "u1", "i1", "u2", "i2", "u4", "i4", "u8"]
    },
}


def fitted(X, y=LABELS, **settings):
    net = mlp([19, 5, 3], input_scale=0.01)
    net.fit(X, y, **{"epochs": 2, "batch_size": 16} | settings)
    return net


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_x_gives_the_same_result_and_is_not_changed(form):
    X, clean = FORMS[form](PIXELS), PIXELS.astype(np.float32)
    net = fitted(X)
    assert_same_state(net, fitted(clean))
    np.testing.assert_array_equal(net.predict(X), net.predict(clean))
    np.testing.assert_array_equal(np.asarray(X, float), PIXELS)


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
def test_any_sparse_format_equals_the_dense_rows(form):
    X = PIXELS * (PIXELS > 80)
    net = fitted(getattr(scipy.sparse, form)(X))
    assert_close(net.flat_parameters, fitted(X).flat_parameters, "float32")


def test_any_form_of_labels_and_counts_gives_the_same_result():
    expected = fitted(PIXELS)
    for y in (
        LABELS.tolist(),
        LABELS.astype("i4"),
        LABELS * 1.0,
        pd.Series(LABELS),
        LABELS[:, None],
    ):
        assert_same_state(fitted(PIXELS, y, epochs=np.int64(2), batch_size=np.int32(16)), expected)


def test_a_vector_of_targets_is_one_column():
    net = mlp([19, 1], output="identity")
    np.testing.assert_equal(net.gradients(PIXELS, LABELS), net.gradients(PIXELS, LABELS[:, None]))


def test_input_scale_equals_scaling_x():
    scaled, plain = mlp([19, 3], input_scale=1 / 64), mlp([19, 3])
    np.testing.assert_array_equal(scaled.predict(PIXELS), plain.predict(PIXELS / 64))


@pytest.mark.parametrize("kind", ["float32", "uint8 file", "fortran file", "sparse"])
def test_fit_and_predict_make_no_copy_of_the_data(kind, tmp_path):
    shape = (4000, 1000)
    if kind == "float32":
        X = np.ones(shape, np.float32)
    elif kind == "sparse":
        X = scipy.sparse.eye(*shape, format="csr")
    else:
        np.save(tmp_path / "X.npy", np.ones(shape, np.uint8, "F" if "fortran" in kind else "C"))
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    net = mlp([1000, 4, 2])
    tracemalloc.start()
    net.fit(X, np.zeros(shape[0], int))
    net.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.usefixtures("backend")
def test_predict_keeps_the_rank_of_x():
    net = mlp([19, 3])
    assert net.predict(PIXELS[0]).shape == net.predict(PIXELS[0].tolist()).shape == (3,)
    assert net.predict(PIXELS[:1]).shape == (1, 3)
    assert net.predict(PIXELS[:0]).shape == (0, 3)


def with_value(array, index, value):
    array = array.astype(type(value))
    array[index] = value
    return array


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("batch_size", [1, 16])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1e300])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_non_finite_input_is_refused_with_its_place(batch_size, activation, value, form):
    net = mlp([19, 5, 3], activation, input_scale=0.01)
    net.fit(PIXELS, LABELS, optimizer=nn.SGD(0.01, 0.9))
    before = copy.deepcopy(net)
    X = form(with_value(PIXELS, (27, 4), value))
    with pytest.raises(ValueError, match=r"X must be finite .* row 27, column 4"):
        net.fit(X, LABELS, epochs=3, batch_size=batch_size)
    assert_same_state(net, before)
    with pytest.raises(ValueError, match="row 27"):
        net.gradients(X, LABELS)
    with pytest.raises(ValueError, match="row 27"):
        net.evaluate(X, LABELS)
    with pytest.raises(ValueError, match="row 27"):
        net.predict(X)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("output", ["sigmoid", "tanh", "relu", "softmax", "exp", "step"])
def test_predict_refuses_nan(output):
    with pytest.raises(ValueError, match="NaN in row 27"):
        mlp([19, 3], output=output).predict(with_value(PIXELS / 100, (27, 4), np.nan))


def frame_with(value):
    frame = pd.DataFrame(PIXELS, dtype=object)
    frame.iloc[7, 2] = value
    return frame


def damaged_sparse():
    X = scipy.sparse.csr_array(PIXELS)
    X.indices[5] = 19
    return X


@pytest.mark.parametrize(
    ("output", "settings", "message"),
    [
        ("softmax", {"y": with_value(LABELS, 7, -1)}, "0 to 2; got -1 in row 7"),
        ("softmax", {"y": with_value(LABELS, 7, 3)}, "0 to 2; got 3 in row 7"),
        ("softmax", {"y": with_value(LABELS, 7, 0.5)}, "got 0.5 in row 7"),
        ("softmax", {"y": with_value(LABELS, 7, np.nan)}, "got nan in row 7"),
        ("softmax", {"y": np.ones((40, 3))}, "add up to 1; got 3 in row 0"),
        ("softmax", {"y": LABELS[1:]}, r"\(40, 3\), or \(40,\); got \(39,\)"),
        ("softmax", {"y": ["cat"] * 40}, "real numbers; got 'cat' in row 0. .*np.unique"),
        (
            "softmax",
            {"y": pd.Series(["cat"] * 40, dtype="category")},
            "'cat' in row 0. .*np.unique",
        ),
        ("softmax", {"X": frame_with(pd.NA).convert_dtypes()}, "got <NA> in row 7, column 2$"),
        ("softmax", {"X": frame_with("n/a")}, "got 'n/a' in row 7, column 2$"),
        ("softmax", {"y": None}, "got None"),
        ("sigmoid", {"y": with_value(np.zeros((40, 3)), (9, 1), 7)}, "got 7 in row 9"),
        ("sigmoid", {}, r'shape \(40, 3\); got \(40,\). .* output="softmax"'),
        ("identity", {"y": with_value(np.zeros((40, 3)), (9, 1), np.nan)}, "y .* NaN in row 9"),
        ("identity", {"y": np.zeros((40, 3)), "class_weight": "balanced"}, "needs a softmax"),
        ("softmax", {"X": PIXELS[:0], "y": LABELS[:0]}, "zero rows"),
        ("softmax", {"X": PIXELS.T}, r"\(rows, 19\); got \(19, 40\)"),
        ("softmax", {"X": PIXELS * 1j}, "real numbers"),
        ("softmax", {"X": [[1, 2], [3]]}, "array of numbers"),
        ("softmax", {"X": np.ma.masked_equal(PIXELS, PIXELS[0, 0])}, "NaN in row 0"),
        ("softmax", {"X": damaged_sparse()}, "damaged sparse matrix"),
        ("softmax", {"sample_weight": with_value(np.ones(40), 3, -1)}, "got -1.0 in row 3"),
        ("softmax", {"sample_weight": np.zeros(40)}, "all are zero"),
        ("softmax", {"sample_weight": [1]}, r"shape \(40,\)"),
        ("softmax", {"class_weight": {3: 1}}, "at most 2; got 3"),
        ("softmax", {"validation_data": (PIXELS * np.nan, LABELS)}, "validation_data, X .* NaN"),
        ("softmax", {"validation_data": PIXELS}, r"must be \(X, y\)"),
        ("softmax", {"batch_size": 0}, "batch_size must be at least 1"),
        ("softmax", {"epochs": -1}, "epochs must be at least 0"),
        ("softmax", {"clip_norm": 0}, "clip_norm must be above 0"),
        ("softmax", {"optimizer": "adam"}, r"nn.Adam\(\)"),
        ("softmax", {"optimizer": nn.SGD(schedule=lambda _: -1)}, "got -1.0 for epoch 0"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(output, settings, message):
    net = mlp([19, 3], output=output)
    before = copy.deepcopy(net)
    with pytest.raises((ValueError, TypeError), match=message):
        net.fit(**{"X": PIXELS, "y": LABELS} | settings)
    assert_same_state(net, before)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nn.MLP([10**6, 10**6, 2]), "at most 2,147,483,647 parameters"),
        (lambda: nn.MLP([3]), "at least the inputs and the outputs"),
        (lambda: nn.MLP([3, 0, 2]), "at least 1"),
        (lambda: nn.MLP([3, 2], "logistic"), "'sigmoid', 'tanh'"),
        (lambda: nn.MLP([3, 1], output="softmax"), "always 1"),
        (lambda: nn.MLP([3, 3, 1], "step"), "only the last layer"),
        (lambda: nn.MLP([3, 2], output="relu", loss="cross_entropy"), "one of 'squared_error'"),
        (lambda: nn.MLP([3, 2], dtype="float16"), "'float32', 'float64'"),
        (lambda: nn.Sequential(3, [nn.Dropout(0.5)]), "last layer must be Dense"),
        (lambda: nn.Sequential(3, [10]), "layer 0 must be a layer"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.Adam(float("nan")), "rate must be finite"),
    ],
)
def test_a_bad_network_or_optimizer_is_refused(build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build()


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("batch_size", [1, 8, None])
@pytest.mark.parametrize("callback", [None, lambda _: None])
@pytest.mark.parametrize("output", ["identity", "softmax"])
def test_divergence_says_when_and_keeps_good_weights(batch_size, callback, output):
    net = mlp([4, 8, 3], "relu", output)
    X, y = problem(net, 32)
    with pytest.raises(nn.DivergenceError, match=r"diverged in epoch \d+, by batch \d+"):
        net.fit(X * 1e20, y, 50, batch_size, nn.SGD(10), callback=callback)
    assert np.isfinite(net.predict(X * 1e20)).all()
    assert np.isfinite(net.fit(X, y, optimizer=nn.SGD(1e-3)).loss[0])


@pytest.mark.usefixtures("backend")
def test_late_divergence_keeps_the_epochs_before_it():
    net, expected = (mlp([4, 8, 3], "relu", "identity") for _ in range(2))
    X, y = problem(net, 32)
    optimizer = nn.SGD(0.01, schedule=lambda epoch: 1 if epoch < 3 else 1e30)
    expected.fit(X, y, 3, 8, optimizer)
    with pytest.raises(nn.DivergenceError, match="epoch 4"):
        net.fit(X, y, 9, 8, optimizer, validation_data=(X, y))
    assert_same_state(net, expected)


@pytest.mark.usefixtures("backend")
def test_memory_mapped_data_gives_the_same_result_and_no_file_is_changed(tmp_path):
    given = {"X": np.float32(PIXELS), "y": LABELS, "sample_weight": np.arange(40.0)}
    mapped = {}
    for name, array in given.items():
        np.save(tmp_path / name, array)
        mapped[name] = np.load(tmp_path / f"{name}.npy", mmap_mode="r+")
    expected = fitted(**copy.deepcopy(given), class_weight="balanced")
    assert_same_state(fitted(**mapped, class_weight="balanced"), expected)
    np.testing.assert_equal(mapped, given)
