"""Each limit on size is in the manual, and what passes it is refused before it costs anything."""

import io
import itertools
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import pybp
from pybp import _store, ldpc, learned, nn, ops
from pybp.ldpc import codes
from tests.fuzzing import memory_cap, time_cap
from tests.support import ROOT

CODE = codes.wimax(576, "1/2")
DECODER = ldpc.Decoder(CODE, "min-sum", max_iter=2)


def ones(*shape, dtype=np.uint8):
    """An array that takes no memory."""
    return np.broadcast_to(dtype(1), shape)


def file(contents=b"", size=None):
    with Path("input").open("wb") as stream:
        stream.write(contents)
        stream.truncate(size)
    return "input"


def packed(matrix):
    np.savez_compressed(buffer := io.BytesIO(), H=matrix)
    return file(buffer.getvalue())


def long_description():
    _store.write("input", "network", {"version": 1, "note": " " * 2**24}, {})


# For each page, and each limit as the page writes it: the number in the message, and calls.
LIMITS = {
    ("codes", "4,194,304", "4,194,304"): [
        lambda: ldpc.Code(ones(2**22 + 1, 2**22)),
        lambda: ldpc.Code(sp.coo_matrix((2**40, 5))),
        lambda: ldpc.Code([[1, 1]], sent=ones(2**22 + 1)),
        lambda: ldpc.Code([[1, 1]], sent=ones(2**40)),
        lambda: ldpc.Code([[1, 1]], shortened=range(2**40)),
        lambda: CODE.puncture(range(2**40)),
        lambda: codes.quasi_cyclic(ones(2**20, 2**20), 8),
        lambda: codes.regular(10**12, 3, 6),
        lambda: codes.nr(100, 10**12),
        lambda: ldpc.read(file(b"1 " * (2**22 + 1))),
    ],
    ("codes", "33,554,432", "33,554,432"): [
        lambda: ldpc.Code(ones(2**13, 2**12 + 1)),
        lambda: codes.quasi_cyclic(ones(2**12, 2**13), 2),
        lambda: codes.regular(2**22, 16, 32),
        lambda: ldpc.read(packed(np.zeros((2**12, 2**12 + 1), np.int8)), lifting=4),
    ],
    ("codes", "256 MiB", "268,435,456"): [lambda: ldpc.read(file(size=2**28 + 1))],
    ("codes", "1,048,576 edges", "1,048,576"): [
        lambda: codes.peg(10**12, 100, 3),
        lambda: codes.peg(2**19, 2**18, 3),
    ],
    ("codes", "degrees up to 256", "256"): [lambda: codes.peg(1000, 500, 257)],
    ("decoding", "2³¹ − 1 iterations", "2,147,483,647"): [lambda: DECODER.replace(max_iter=2**31)],
    ("decoding", "degrees up to 2²²", "4,194,304"): [
        lambda: ops.check_node(ones(2**22 + 1, dtype=np.float32)),
    ],
    ("simulation", "10,000", "10,000"): [
        lambda: ldpc.simulate(DECODER, ones(2**40)),
        lambda: ldpc.simulate(DECODER, channels=itertools.repeat(ldpc.BSC(0.1))),
    ],
    ("simulation", "32 MiB", "33,554,432"): [lambda: ldpc.read_curves(file(size=2**32))],
    ("trained-decoders", "10⁷", "10,000,000"): [lambda: learned.train(DECODER, 1, 10**7 + 1)],
    ("trained-decoders", "2²⁰", "1,048,576"): [lambda: learned.train(DECODER, 1, 1, 2**20 + 1)],
    ("trained-decoders", "2²⁴", "16,777,216"): [
        lambda: learned.train(DECODER.replace(max_iter=2**31 - 1), 1)
    ],
    ("trained-decoders", "2²⁶", "67,108,864"): [lambda: ldpc.Weights(CODE, ones(2**16, 1))],
    ("training", "2³¹ − 1 parameters", "2,147,483,647"): [lambda: nn.MLP([2**20, 2**20])],
    ("training", "2²⁴ units", "16,777,216"): [lambda: nn.Dense(2**24 + 1), lambda: nn.LSTM(2**40)],
    ("sequences", "2³¹ − 1 steps", "2,147,483,647"): [
        lambda: nn.Sequential(1, [nn.RNN(1), nn.Dense(1)]).predict(ones(1, 2**31, 1)),
        lambda: nn.Segments(2**31),
    ],
    ("sequences", "2²⁴ different tokens", "16,777,216"): [
        lambda: nn.Sequential(2**24 + 1, [nn.Embedding(1), nn.Dense(1)])
    ],
    ("model-files", "64 GiB", "68,719,476,736"): [
        lambda: nn.load(file(size=2**36 + 1)),
        lambda: learned.load(file(size=2**36 + 1)),
    ],
    ("model-files", "16 MiB", "16,777,216"): [long_description],
    ("architecture", "1 to 1,024", "1,024"): [lambda: pybp.config(threads=1025)],
}


@pytest.mark.parametrize(("page", "words"), [limit[:2] for limit in LIMITS])
def test_a_limit_is_in_the_manual(page, words):
    assert words in " ".join((ROOT / "docs" / f"{page}.md").read_text("utf-8").split())


@pytest.mark.parametrize(
    ("number", "call"),
    [
        pytest.param(number, call, id=f"{page} {number} {index}")
        for (page, _, number), calls in LIMITS.items()
        for index, call in enumerate(calls)
    ],
)
def test_input_past_a_limit_is_refused_at_little_cost(number, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        with pytest.raises(ValueError, match=number), memory_cap(), time_cap(10):
            call()
    finally:
        Path("input").unlink(missing_ok=True)
