"""Any input gives a Code or a clear ValueError, quickly and in bounded memory."""

import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from pybp import ldpc
from pybp.ldpc import codes
from tests.fuzzing import fuzz, mutate, mutate_zip_member
from tests.ldpc.oracles import HAMMING

PLAIN = codes.quasi_cyclic([[0, 2, -1, 0], [1, -1, 1, 0]], 3)
CODES = [PLAIN, PLAIN.puncture(range(3)), PLAIN.shorten([1])]


def written(tmp_path, format, name="sample"):
    for code in CODES:
        code.write(tmp_path / name, format)
        yield (tmp_path / name).read_bytes()


def saved(save, *arguments, **options):
    buffer = io.BytesIO()
    save(buffer, *arguments, **options)
    return buffer.getvalue()


OTHER_SAMPLES = {
    "alist": [b"2 3\n2 2\n2 2\n1 2 1\n1 2\n2 3\n1\n1 2\n2\n"],
    "qc": [b"3 1 4\n0 - 2\n"],
    "dense": [
        b"H = [1,0,1,1; 0,1,1,0];",
        b",0,1,2\n0,1,0,1\n1,0,1,1\n",
        b"10110\n01101\n",
        b"# name: H\n# type: matrix\n# rows: 2\n# columns: 3\n 1 0 1\n 0 1 1\n",
    ],
    "base": [b"title\r\n0;2;-1\r\n1;0;1.0\r\n"],
    "mtx": [
        saved(scipy.io.mmwrite, HAMMING),
        saved(scipy.io.mmwrite, sp.eye(3), field="pattern", symmetry="symmetric"),
        b"# name: H\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 3\n1 1 1\n2 3 1\n",
    ],
    "mat": [
        saved(scipy.io.savemat, {"note": "text", "H": form(HAMMING), "cell": {"a": 1}})
        for form in (np.float64, np.uint8, sp.csc_matrix, lambda H: sp.csc_matrix(H == 1))
    ]
    + [saved(scipy.io.savemat, {"H": HAMMING, "pybp_version": 1, "sent": [1, 2], "lifting": 1})],
    "npz": [saved(np.savez, H=HAMMING), saved(sp.save_npz, sp.coo_matrix(HAMMING))],
}


def read_and_check(path, **options):
    code = ldpc.read(path, **options)
    code.H.check_format(full_check=True)
    assert code.sent.max() < code.H.shape[1]


@pytest.mark.parametrize("format", OTHER_SAMPLES)
def test_a_changed_file_is_read_or_refused(tmp_path, format):
    samples = [*written(tmp_path, format), *OTHER_SAMPLES[format]]
    options = {"lifting": 3} if format == "base" else {}

    def mutator(sample, rng):
        inside = format == "npz" and rng.random() < 0.7
        return (mutate_zip_member if inside else mutate)(sample, rng)

    assert fuzz(lambda path: read_and_check(path, **options), samples, tmp_path / "input", mutator)
