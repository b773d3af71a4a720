import numpy as np
import pytest

from pybp.ldpc import codes
from tests.ldpc.oracles import assert_encodes
from tests.support import assert_answers_ctrl_c, on_reference


@pytest.mark.parametrize(
    ("n", "bit_degree", "check_degree"),
    [(1008, 3, 6), (1000, 3, 6), (20, 3, 4), (6, 3, 6), (7, 5, 5), (10, 1, 2), (256, 6, 32)],
)
def test_a_regular_code_has_exact_degrees(n, bit_degree, check_degree):
    for seed in range(3):
        code = codes.regular(n, bit_degree, check_degree, seed)
        assert code.degree_distributions() == ({bit_degree: 1}, {check_degree: 1})
        assert code.n == n
    assert_encodes(code)


@pytest.mark.parametrize("sizes", [(96, 3, 6), (1008, 3, 6), (400, 4, 8), (2000, 3, 30)])
def test_a_regular_code_has_no_four_cycles_where_there_is_room(sizes):
    assert all(codes.regular(*sizes, seed=seed).girth() >= 6 for seed in range(3))


@pytest.mark.parametrize(
    "build", [lambda s: codes.regular(96, 3, 6, s), lambda s: codes.peg(96, 48, 3, s)]
)
def test_a_seed_fixes_the_code(build):
    assert build(1) == build(1) != build(2)


def test_peg_reaches_the_published_girth_with_nearly_equal_checks():
    code = codes.peg(1008, 504, 3)
    bits, checks = code.degree_distributions()
    assert (code.girth(), bits) == (8, {3: 1})
    assert checks[6] > 0.8
    assert_encodes(code)


@pytest.mark.parametrize(
    "arguments", [(100, 50, 3), (120, 67, {2: 0.5, 3: 0.3, 9: 0.2}), (9, 4, 4), (40, 33, 1)]
)
def test_peg_equals_the_reference(isa, arguments):
    assert codes.peg(*arguments) == on_reference(codes.peg, *arguments)


def test_peg_gives_each_bit_its_degree():
    degrees = np.random.default_rng(0).integers(1, 8, 200)
    assert np.array_equal(codes.peg(200, 100, degrees).H.getnnz(axis=0), degrees)
    code = codes.peg(100, 50, {2: 0.25, 6: 0.75}, perspective="edge")
    assert code.H.getnnz(axis=0).tolist() == [6] * 50 + [2] * 50


def test_peg_answers_ctrl_c():
    assert_answers_ctrl_c(lambda: codes.peg(300_000, 150_000, 3))


def test_a_block_may_sum_several_shifts():
    H = codes.quasi_cyclic([[[0, 2], [1, -1]]], 5).H.toarray()
    shifted = [np.roll(np.eye(5), shift, axis=1) for shift in range(3)]
    assert np.array_equal(H, np.hstack([shifted[0] + shifted[2], shifted[1]]))


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (codes.regular, (100, 3, 7), "multiple of check_degree"),
        (codes.regular, (96, 6, 3), "must not exceed"),
        (codes.regular, (4, 3, 6), "check_degree must be at most 4"),
        (codes.regular, (10**12, 3, 6), "at most 4,194,304"),
        (codes.peg, (100, 5, 6), "degree must be at most 5"),
        (codes.peg, (100, 50, [2, 3]), "100 of them"),
        (codes.peg, (100, 50, {2: 0.5, 3: 0.3}), "add up to 1"),
        (codes.peg, (10**6, 50, 3), "number of edges"),
        (codes.quasi_cyclic, ([[0, 5]], 5), "got 5 in row 0, column 1"),
        (codes.quasi_cyclic, ([[0, -2]], 5), "got -2"),
        (codes.quasi_cyclic, ([[0, 0.5]], 5), "got 0.5"),
        (codes.quasi_cyclic, ([[[1, 1]]], 5), "twice"),
        (codes.quasi_cyclic, ([[0, 1, 2]], 2**22), "rows and columns"),
    ],
)
def test_impossible_requests_are_refused_with_the_cause(build, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(*arguments)
