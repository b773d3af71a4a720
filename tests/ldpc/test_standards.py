import hashlib
from fractions import Fraction

import numpy as np
import pytest

from pybp import ldpc
from pybp.ldpc import codes
from pybp.ldpc.codes import _tables
from tests.ldpc.oracles import assert_encodes, random_messages, same_matrix
from tests.support import shared_file

WIFI = [(n, rate) for n in (648, 1296, 1944) for rate in ("1/2", "2/3", "3/4", "5/6")]
WIMAX_RATES = ["1/2", "2/3A", "2/3B", "3/4A", "3/4B", "5/6"]
DVB_RATES = ["1/4", "1/3", "2/5", "1/2", "3/5", "2/3", "3/4", "4/5", "5/6", "8/9", "9/10"]
DVB_SHORT_K = [3240, 5400, 6480, 7200, 9720, 10800, 11880, 12600, 13320, 14400]
DVB = [(64800, rate, 64800 * Fraction(rate)) for rate in DVB_RATES] + [
    (16200, rate, k) for rate, k in zip(DVB_RATES, DVB_SHORT_K, strict=False)
]
AR4JA = [(k, rate) for k in (1024, 4096, 16384) for rate in ("1/2", "2/3", "4/5")]


@pytest.mark.parametrize(("n", "rate"), WIFI)
def test_wifi_round_trips(n, rate):
    code = codes.wifi(n, rate)
    assert (code.n, code.k, code.lifting) == (n, n * Fraction(rate), n // 24)
    assert_encodes(code)


@pytest.mark.parametrize("rate", WIMAX_RATES)
def test_wimax_round_trips_at_every_length(rate):
    for n in range(576, 2305, 96):
        code = codes.wimax(n, rate)
        assert (code.n, code.k) == (n, n * Fraction(rate[:3]))
        assert_encodes(code)


@pytest.mark.parametrize(("n", "rate", "k"), DVB)
def test_dvbs2_round_trips(n, rate, k):
    code = codes.dvbs2(n, rate)
    assert (code.n, code.k) == (n, k)
    assert_encodes(code)


def test_dvbs2_encodes_as_the_standard_accumulates():
    code = codes.dvbs2(16200, "2/3")
    message = random_messages(code, 1)[0]
    table, parity = _tables.lines("dvbs2", "16200 2/3"), np.zeros(5400, int)
    for bit in np.flatnonzero(message):
        parity[(np.array(table[bit // 360]) + bit % 360 * 15) % 5400] ^= 1
    assert np.array_equal(code.encode(message), np.append(message, parity.cumsum() % 2))


def test_dvbs2_is_circulant_in_its_order_but_for_one_entry():
    code = codes.dvbs2(16200, "1/2")
    rows, columns = code.H[:, code.circulant_order].nonzero()
    diagonals = np.column_stack([rows // 360, columns // 360, (columns - rows) % 360])
    lengths = np.unique(diagonals, axis=0, return_counts=True)[1]
    assert sorted(lengths) == [359] + [360] * (len(lengths) - 1)


@pytest.mark.parametrize(("k", "rate"), AR4JA)
def test_ar4ja_round_trips(k, rate):
    code = codes.ar4ja(k, rate)
    assert (code.k, code.n) == (k, k / Fraction(rate))
    assert_encodes(code)


def test_ccsds_c2_round_trips():
    code = codes.ccsds_c2()
    assert code.degree_distributions() == ({4: 1}, {32: 1})
    assert (code.n, code.k, code.girth()) == (8176, 7156, 6)
    assert_encodes(code)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("matrices/WIFI_540_648.alist", codes.wifi(648, "5/6")),
        ("matrices/WIMAX_480_576.alist", codes.wimax(576, "5/6")),
        ("files/wimaxlib_576_0_66A.alist", codes.wimax(576, "2/3A")),
        ("files/kufpg_jpl.1024.4.5_H.alist", codes.ar4ja(1024, "4/5")),
        ("files/xiao_H.mat", codes.nr(8448, 25344)),
    ],
    ids=str,
)
def test_standard_codes_equal_other_peoples_files(name, code):
    assert same_matrix(ldpc.read(shared_file(name)).H, code.H)


def test_the_tables_are_as_they_were_when_checked_against_two_sources():
    numbers = [
        _tables.lines(standard, section)
        for standard in ("wifi", "wimax", "dvbs2", "ccsds", "nr")
        for section in _tables.sections(standard)
    ]
    assert hashlib.sha256(repr(numbers).encode()).hexdigest()[:16] == "286cd337e897237e"


def test_a_rate_may_be_a_number_or_loosely_typed():
    assert codes.wifi(648, 2 / 3) == codes.wifi(648, Fraction(2, 3)) == codes.wifi(648, "2 / 3")
    assert codes.wimax(576, "2/3b") == codes.wimax(np.int64(576), "2/3B")


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (codes.wifi, (1000, "1/2"), "648, 1296, 1944; got 1000"),
        (codes.wifi, (648, 0.6), "'5/6'; got"),
        (codes.wimax, (576, "2/3"), "'2/3A', '2/3B'"),
        (codes.dvbs2, (16200, "9/10"), "'8/9'; got"),
        (codes.ar4ja, (2048, "1/2"), "1024, 4096, 16384"),
    ],
)
def test_a_size_or_rate_outside_the_standard_is_refused_with_the_choices(build, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(*arguments)
