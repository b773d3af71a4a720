"""Calls that could take the interpreter down, and arrays that kernels cannot read as they are."""

import contextlib
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

from pybp import ldpc, learned, nn, ops
from pybp.sklearn import MLPRegressor
from tests.support import run_python

CODE = ldpc.codes.quasi_cyclic([[0, 2, -1, 0], [1, -1, 1, 0]], 3)
RANDOM = np.random.default_rng(0)
X, LABELS = RANDOM.random((6, 3)), np.arange(6) % 3
LLR = RANDOM.normal(size=(6, CODE.n))


@pytest.mark.parametrize("max_iter", [5, 10**9], ids=["short calls", "an endless call"])
def test_python_exits_cleanly_while_a_daemon_thread_computes(max_iter):
    run_python(f"""
        import threading, time
        import numpy as np
        from pybp import ldpc

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        def work():
            while True:
                decoder.decode(np.ones((40, 576)))

        decoder = ldpc.Decoder(ldpc.codes.wimax(576, "1/2"), max_iter={max_iter}, early_stop=False)
        lingering = SlowToGo()
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """)


def damaged(layout):
    matrix = sp.coo_matrix(np.ones((6, 3))).asformat(layout.removesuffix(" pointers"))
    if layout.endswith("pointers"):
        matrix.indptr[1:] = 0
        matrix.indptr[1] = 10**9
    else:
        (matrix.row if layout == "coo" else matrix.indices)[0] = 10**9
    return matrix


SPARSE_USES = {
    "predict": lambda matrix: nn.MLP([3, 3]).predict(matrix),
    "fit": lambda matrix: nn.MLP([3, 3]).fit(matrix, X),
    "targets": lambda matrix: nn.MLP([3, 3]).fit(X, matrix),
    "estimator's fit": lambda matrix: MLPRegressor().partial_fit(matrix, X),
    "estimator's targets": lambda matrix: MLPRegressor().partial_fit(X, matrix),
    "estimator's predict": lambda matrix: MLPRegressor().partial_fit(X, X).predict(matrix),
    "code": ldpc.Code,
}


@pytest.mark.parametrize("use", SPARSE_USES)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "csr pointers", "csc pointers"])
def test_a_sparse_matrix_with_wrong_indices_is_refused(use, layout):
    with pytest.raises(ValueError, match=r"sparse matrix|outside the matrix"):
        SPARSE_USES[use](damaged(layout))


@pytest.mark.parametrize("wrong", [2 * 10**9, -(2 * 10**9)])
@pytest.mark.parametrize("what", ["labels", "tokens", "indices", "indptr"])
def test_a_callback_that_spoils_checked_data_cannot_reach_outside_the_arrays(what, wrong):
    net, inputs, labels = nn.MLP([3, 3], output="softmax"), sp.csr_matrix(X), LABELS.copy()
    inputs.indptr = inputs.indptr.astype(np.int64)
    if what == "tokens":
        net = nn.Sequential(3, [nn.Embedding(2), nn.Last(), nn.Dense(3, "softmax")])
        inputs = np.ones((6, 2), np.int64)
    spoilt = {"labels": labels, "tokens": inputs}.get(what, getattr(inputs, what, None))
    with contextlib.suppress(ValueError):
        net.fit(inputs, labels, 3, callback=lambda _: spoilt.fill(wrong))
    assert np.isfinite(net.flat_parameters).all()


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "unaligned": unaligned,
    "swapped bytes": lambda array: array.astype(array.dtype.newbyteorder()),
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "a record's field": lambda array: np.rec.fromarrays([array != 0, array]).f1,
}


def trained(net, inputs, targets, **settings):
    history = net.fit(inputs, targets, 2, **settings)
    return history.loss, history.validation_loss, net.get_state()[1], net.predict(inputs)


def dense_network(form):
    weights, labels = form(X[:, 0]), form(LABELS)
    net = nn.MLP([3, 4, 3], output="softmax", seed=0)
    net.parameters["0.weight"] = form(LLR[:3, :4])
    net = nn.Sequential.from_state(*map_arrays(form, *net.get_state()))
    given = {"sample_weight": weights, "class_weight": form(X[0])}
    return trained(net, form(X), labels, validation_data=(form(X), labels, weights), **given)


def map_arrays(form, description, arrays):
    return description, {name: form(array) for name, array in arrays.items()}


def sparse_network(form):
    matrix = sp.csr_matrix(X.astype(np.float32))
    for name in ("data", "indices", "indptr"):
        setattr(matrix, name, form(getattr(matrix, name)))
    return trained(nn.MLP([3, 3], seed=0), matrix, form(X.astype(np.float32)))


def sequence_network(form):
    net = nn.Sequential(3, [nn.Embedding(2), nn.LSTM(2), nn.Dense(3, "softmax")], seed=0)
    tokens = form(LABELS.reshape(2, 3))
    fitted = trained(net, tokens, tokens, lengths=form(np.array([3, 2])))
    state = form(net.advance(tokens)[1])
    return fitted, net.step(tokens[:, 0], state), net.advance(tokens, state)


def codes_and_channels(form):
    H = CODE.H.toarray().astype(np.int32)
    code = ldpc.Code(form(H), sent=form(np.arange(1, 12)), shortened=form(np.array([0])))
    words = code.encode(form(np.ones((2, code.k), np.int32)))
    llr = ldpc.BSC(0.1).transmit(form(words.astype(np.int16)), seed=0)
    return llr, ldpc.codes.peg(6, 3, form(LABELS + 1)).H.toarray()


def decoders(form):
    weights = ldpc.Weights(CODE, form(X[:, :1]), form(X[:, 1:2].astype(np.float32)))
    decoder = ldpc.Decoder(CODE, "min-sum", max_iter=3, weights=weights)
    results = [
        decoder.decode(form(LLR.astype(np.float32)), soft=True),
        decoder.decode(form(LLR), soft=True, syndrome=form(LABELS % 2)),
    ]
    curve = ldpc.simulate(decoder, form(X[0]), max_frames=9)
    better = learned.train(decoder, form(X[0, :2]), steps=2, batch_size=2)
    return [result.llr for result in results], curve.ber, better.weights.scales


def kernels(form):
    return ops.sigmoid(form(X)), ops.sigmoid_backward(form(X), form(X)), ops.check_node(form(X))


def estimator(form):
    fitted = MLPRegressor(random_state=0).partial_fit(form(X), form(X), form(X[:, 0]))
    return fitted.partial_fit(form(X), form(X)).predict(form(X))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "job",
    [
        dense_network,
        sparse_network,
        sequence_network,
        codes_and_channels,
        decoders,
        kernels,
        estimator,
    ],
)
def test_how_an_array_lies_in_memory_makes_no_difference(job, form):
    np.testing.assert_equal(job(FORMS[form]), job(np.copy))


def sent_unaligned(value):
    """As Dask delivers it: each array is a read-only view at any offset in a message."""
    buffers = []
    data = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[memoryview(b"\0" + each.raw())[1:] for each in buffers])


def test_objects_that_arrive_unaligned_and_read_only_work_as_before():
    net = nn.MLP([3, 4, 3], seed=0)
    net.fit(X, X)
    np.testing.assert_equal(trained(sent_unaligned(net), X, X), trained(net, X, X))

    fitted = MLPRegressor(random_state=0).partial_fit(X, X)
    first, second = (each.partial_fit(X, X).predict(X) for each in (sent_unaligned(fitted), fitted))
    np.testing.assert_equal(first, second)

    decoder = learned.train(ldpc.Decoder(CODE, max_iter=3), 1, steps=2, batch_size=2)
    first, second = (
        ldpc.simulate(learned.train(each, 1, steps=2, batch_size=2), 1, max_frames=9)
        for each in (sent_unaligned(decoder), decoder)
    )
    assert first == second
