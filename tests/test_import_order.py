"""pybp shares a process with libraries that bring their own threads, in either order of import."""

import importlib.util

import pytest

from tests.support import run_python

OURS = """
import numpy as np
import pybp
from pybp import ldpc, nn

def ours():
    X = np.random.default_rng(0).normal(size=(512, 200))
    with pybp.config(backend="native", threads=2):
        net = nn.MLP([200, 200, 1], seed=0)
        net.fit(X, X[:, 0] > 0, epochs=2, batch_size=256)
        decoded = ldpc.Decoder(ldpc.codes.wimax(576, "1/2")).decode(np.ones((500, 576)))
    assert decoded.converged.all()
    assert np.float32(np.finfo(np.float32).tiny) / np.float32(2) > 0
    return net.predict(X).tolist()

first = ours()
"""

THEIRS = {
    "torch": """
import torch

def theirs():
    torch.set_num_threads(2)
    assert (torch.ones(300, 300) @ torch.ones(300, 300)).eq(300).all()

theirs()
""",
    "sklearn": """
from sklearn.cluster import KMeans

def theirs():
    labels = KMeans(2, n_init=1, random_state=0).fit_predict([[0.0], [9.0]] * 600)
    assert labels.sum() == 600

theirs()
""",
}


@pytest.mark.parametrize("pybp_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("library", THEIRS)
def test_both_libraries_work(library, pybp_first):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"needs {library}")
    parts = [OURS, THEIRS[library]] if pybp_first else [THEIRS[library], OURS]
    process = run_python("".join(parts) + "theirs()\nassert ours() == first")
    assert "pybp" not in process.stderr
