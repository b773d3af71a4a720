import copy
import math
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from pybp import ldpc
from pybp.ldpc import codes
from tests.ldpc.oracles import HAMMING, assert_encodes, random_messages
from tests.support import ROOT


def shuffled_coo(dense):
    rows, columns = np.random.default_rng(0).permutation(np.argwhere(dense)).T
    return sp.coo_array((np.ones(len(rows)), (rows, columns)), dense.shape)


def with_stored_zeros(dense):
    matrix = sp.csr_matrix(np.ones_like(dense))
    matrix.data[:] = dense.ravel()
    return matrix


@pytest.mark.parametrize(
    "form",
    [
        *(sp.csr_matrix, sp.csr_array, sp.csc_matrix, sp.lil_matrix, sp.dok_array, sp.dia_matrix),
        *(shuffled_coo, with_stored_zeros, np.asfortranarray, np.ndarray.tolist),
        *(lambda H, dtype=dtype: H.astype(dtype) for dtype in ("?", "f2", "f8", "u8", ">i4")),
    ],
)
def test_every_form_of_a_matrix_gives_the_same_code(form):
    code = ldpc.Code(form(HAMMING))
    assert code == ldpc.Code(HAMMING)
    assert (code.H.format, code.H.dtype) == ("csr", np.uint8)
    assert code.H.indices.tolist() == np.nonzero(HAMMING)[1].tolist()


def test_a_repeated_row_leaves_k_alone():
    code = ldpc.Code(np.vstack([HAMMING, HAMMING[0]]))
    assert (code.n, code.k, code.rate) == (7, 4, 4 / 7)


@pytest.mark.parametrize("entry", [2, -1, 0.5, np.nan, 257])
@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_an_entry_other_than_0_and_1_points_to_base_matrices(entry, form):
    with pytest.raises(ValueError, match=r"row 1, column 2.*base matrix"):
        ldpc.Code(form([[1, 0, 1], [0, 1, entry]]))


@pytest.mark.parametrize(
    ("H", "settings", "message"),
    [
        ([1, 0, 1], {}, "must be a matrix"),
        ("code.alist", {}, "ldpc.read"),
        (np.zeros((0, 4)), {}, "from 1 to"),
        ([["1", "0"]], {}, "numbers 0 and 1"),
        (sp.coo_matrix((10**6, 10**12)), {}, "4,194,304"),
        (sp.coo_matrix(([1, 1], ([0, 0], [1, 1]))), {}, "got 2"),
        (sp.csr_matrix(([1], [9], [0, 1]), (1, 3)), {}, "outside"),
        (HAMMING, {"lifting": 2}, "must divide"),
        (HAMMING, {"sent": [7]}, "between 0 and 6"),
        (HAMMING, {"sent": []}, "must send"),
        (HAMMING, {"sent": [True] * 7}, "column numbers"),
        (HAMMING, {"sent": [0, 1], "shortened": [1]}, "cannot be sent"),
        (HAMMING, {"circulant_order": [0] * 7}, "once"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(H, settings, message):
    with pytest.raises(ValueError, match=message):
        ldpc.Code(H, **settings)


def test_a_code_cannot_be_changed_from_outside():
    H, sent = sp.csr_matrix(HAMMING.astype(np.uint8)), np.arange(7, dtype=np.int32)
    code = ldpc.Code(H, sent=sent)
    H.indices[:], sent[:] = 0, 0
    code.H.indices = H.indices
    for array in (code.H.indices, code.H.data, code.sent, code.message_positions):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    assert code == ldpc.Code(HAMMING)


def test_puncturing_drops_bits_and_keeps_the_message():
    full = codes.wifi(648, "1/2")
    code = full.puncture(range(600, 648)).puncture([0, 600])
    messages = random_messages(code, 5)
    assert (code.n, code.k, code.lifting) == (599, 324, 27)
    assert code.punctured.tolist() == [0, *range(600, 648)]
    assert np.array_equal(code.encode(messages), full.encode(messages)[:, 1:600])


@pytest.mark.parametrize("columns", [range(300, 324), [0, 5, 647]], ids=["message", "parity"])
def test_shortening_lowers_k_and_n_alike(columns):
    code = codes.wifi(648, "1/2").shorten(columns)
    assert (code.n, code.k) == (648 - len(columns), 324 - len(columns))
    assert_encodes(code)


def test_shortening_a_bit_that_is_always_zero_leaves_k_alone():
    assert ldpc.Code([[1, 0, 0], [0, 1, 1]]).shorten([0]).k == 1


def test_the_fingerprint_is_pinned():
    assert ldpc.Code(HAMMING).fingerprint == "d65b95fc1b7aa72733fb2749e9cc5b2d"
    assert codes.nr(100, 300, rv=2).fingerprint == "f88c2e8168913ef1f18c76e15b84477a"


def test_codes_compare_by_content():
    code = codes.wifi(648, "1/2")
    assert {code} == {ldpc.Code(code.H, lifting=27, name="other")}
    assert len({code, ldpc.Code(code.H), code.puncture([3]), code.shorten([3]), code.H.nnz}) == 5


@pytest.mark.parametrize(
    "code", [codes.dvbs2(16200, "1/2"), codes.nr(8000, 24000, rv=2), ldpc.Code(HAMMING)], ids=repr
)
def test_a_pickle_is_small_and_gives_the_same_code(code):
    messages = random_messages(code, 2)
    words = code.encode(messages)
    data = pickle.dumps(code)
    assert len(data) < 500 + code.H.nnz / 4
    for twin in (pickle.loads(data), copy.deepcopy(code)):
        assert (twin, twin.name) == (code, code.name)
        assert np.array_equal(twin.circulant_order, code.circulant_order)
        assert np.array_equal(twin.encode(messages), words)


def test_a_stored_pickle_still_loads():
    assert pickle.loads((ROOT / "tests/stored/code-1.pickle").read_bytes()) == codes.nr(20, 40)


def test_repr_tells_the_sizes_but_starts_no_long_elimination():
    assert repr(codes.nr(20, 40)) == (
        "<Code 5G NR BG2 20/40, n=40, k=20, H 28 x 68 with 208 ones, lifting 4,"
        " 8 punctured, 20 shortened>"
    )
    assert "k=" not in repr(codes.regular(20000, 3, 6))


def test_an_elimination_past_the_limit_is_refused():
    code = ldpc.Code(sp.eye(40000, 80000))
    with pytest.raises(ValueError, match="limit is 32,768"):
        _ = code.k


def test_degree_distributions_count_nodes_or_edges():
    code = ldpc.Code(HAMMING)
    assert code.degree_distributions() == ({1: 3 / 7, 2: 3 / 7, 3: 1 / 7}, {4: 1})
    assert code.degree_distributions("edge") == ({1: 0.25, 2: 0.5, 3: 0.25}, {4: 1})


def plain_girth(H):
    """One more than the shortest way round each edge."""
    adjacency = np.block([[np.zeros((len(H),) * 2), H], [H.T, np.zeros((H.shape[1],) * 2)]])
    lengths = [math.inf]
    for row, column in np.argwhere(H):
        cut = adjacency.copy()
        cut[row, len(H) + column] = cut[len(H) + column, row] = 0
        lengths.append(1 + sp.csgraph.shortest_path(cut, indices=row)[len(H) + column])
    return min(lengths)


@given(st.integers(0, 999), st.integers(2, 24))
def test_girth_equals_a_plain_search(seed, size):
    rng = np.random.default_rng(seed)
    H = np.zeros((size + 2, size), int)
    H[rng.integers(size + 2, size=(2, size)), np.arange(size)] = 1
    assert ldpc.Code(H).girth() == plain_girth(H)
    assert ldpc.Code(H.T).girth() == plain_girth(H)


def test_girth_of_known_graphs():
    assert ldpc.Code(np.eye(50) + np.roll(np.eye(50), 1, 1)).girth() == 100
    assert ldpc.Code(np.zeros((2, 3))).girth() == math.inf
    tanner = codes.quasi_cyclic([[1, 2, 4, 8, 16], [5, 10, 20, 9, 18], [25, 19, 7, 14, 28]], 31)
    assert (tanner.n, tanner.k, tanner.girth()) == (155, 64, 8)
