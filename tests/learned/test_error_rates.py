"""Trained decoders, against the figures in docs/trained-decoders.md."""

import pytest

from benchmarks.trained_error_rates import bch_63_45, ber_of_all_bits
from pybp import ldpc, learned
from tests.support import shared_file


@pytest.fixture(scope="module")
def trained_bch():
    decoder = ldpc.Decoder(bch_63_45(), "min-sum", "flooding", max_iter=5)
    return learned.train(decoder, ebn0_db=(3, 8), steps=3000, batch_size=120)


def frame_errors(decoder, ebn0_db, frames=200_000):
    return ldpc.simulate(decoder, [ebn0_db], frame_errors=None, max_frames=frames)[0].frame_errors


def test_the_bch_matrix_is_the_published_one():
    assert bch_63_45() == ldpc.read(shared_file("files/ecct_BCH_N63_K45.txt"))


def test_bch_reaches_its_bit_error_rates(trained_bch):
    # Each limit is more than five standard errors above the true rate.
    assert ber_of_all_bits(trained_bch, 6, 200_000) <= 6e-4
    assert ber_of_all_bits(trained_bch, 7, 600_000) <= 6e-5


def test_int8_loses_under_a_tenth_of_a_decibel_on_bch(trained_bch):
    int8 = trained_bch.replace(precision="int8")
    assert frame_errors(int8, 6.1, 10**6) < frame_errors(trained_bch, 6, 10**6)


@pytest.mark.slow
@pytest.mark.parametrize("per", ["edge", "circulant"])
@pytest.mark.parametrize(
    ("code", "ebn0_db"),
    [(ldpc.codes.wimax(576, "1/2"), 2.7), (ldpc.codes.nr(256, 512), 2.9)],
    ids=["wimax", "nr"],
)
def test_sparse_codes_come_within_a_twentieth_of_a_decibel_of_sum_product(code, ebn0_db, per):
    trained = learned.train(ldpc.Decoder(code, "min-sum", max_iter=5), (2, 4), per=per)
    exact = trained.replace(rule="sum-product")
    assert frame_errors(trained, ebn0_db + 0.05, 10**6) < frame_errors(exact, ebn0_db, 10**6)
    int8 = trained.replace(precision="int8")
    assert frame_errors(int8, ebn0_db + 0.1) < frame_errors(trained, ebn0_db)
