"""The fuzz harness notices each kind of failure."""

import sys
import warnings

import numpy as np
import pytest

from tests import fuzzing
from tests.fuzzing import fuzz as run
from tests.support import SLOWDOWN


def spin():
    while True:
        pass


def refuse(message):
    raise ValueError(message)


@pytest.mark.skipif(sys.platform != "linux" or SLOWDOWN > 1, reason="needs the plain caps")
def test_one_run_keeps_the_first_input_of_each_kind_of_failure(tmp_path, monkeypatch):
    actions = [
        lambda: None,
        lambda: refuse("a clear cause"),
        lambda: refuse(""),
        lambda: [][0],
        lambda: warnings.warn("careless", stacklevel=1),
        lambda: np.empty(2**30, np.uint8),
        spin,
    ]
    inputs = iter([*range(len(actions))] * 2)
    monkeypatch.setattr(fuzzing, "INPUTS", 2 * len(actions))
    with pytest.raises(AssertionError, match=r"(?s)IndexError.*careless.*MemoryError.*TooSlow"):
        run(
            lambda path: actions[path.read_bytes()[0]](),
            lambda _: bytes([next(inputs)]),
            tmp_path / "input",
            seconds=0.2,
        )
    assert {path.read_bytes()[0] for path in tmp_path.glob("failure-*")} == {2, 3, 4, 5, 6}
    assert not (tmp_path / "failure-10").exists()
