"""Any input gives a Code or a clear ValueError, quickly and in bounded memory.

A text that is only laid out differently gives the same Code.
"""

import io
import struct
import zipfile
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from pybp import ldpc
from pybp.ldpc import codes
from tests.fuzzing import fuzz
from tests.ldpc.oracles import HAMMING
from tests.mutations import mutate, mutate_array, mutate_zip_member, restyle
from tests.support import saved

PLAIN = codes.quasi_cyclic([[0, 2, -1, 0], [1, -1, 1, 0]], 3)
ORDERED = ldpc.Code(PLAIN.H, sent=[3, 1, 1], lifting=3, circulant_order=range(12))
CODES = [PLAIN, PLAIN.puncture(range(3)), PLAIN.shorten([1]), ORDERED]
OPTIONS = [{}, {"lifting": 1}, {"lifting": 3}, {"transpose": True}, {"variable": "H"}]


def written(tmp_path, format, name="sample"):
    for code in CODES:
        code.write(tmp_path / name, format)
        yield (tmp_path / name).read_bytes()


OTHER_SAMPLES = {
    "alist": [
        b"2 3\n2 2\n2 2\n1 2 1\n1 2\n2 3\n1\n1 2\n2\n",
        b"3 2\n1 1\n1 0 1\n1 1\n1\n0\n2\n1\n3\n",
    ],
    "qc": [b"3 1 4\n0 - 2\n"],
    "dense": [
        b"H = [1,0,1,1; 0,1,1,0];",
        b",0,1,2\n0,1,0,1\n1,0,1,1\n",
        b"A title\n[[1, 0, 1],\n [0, 1, 1]]  // rows\n",
        b'\xef\xbb\xbf"1"\t\t"0"\t1.0e+00\r\n0\t\t1\t1\r\n',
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
    "npz": [
        saved(np.savez, H=HAMMING),
        saved(np.savez, note="text", A=np.asfortranarray(HAMMING, ">f4")),
        saved(sp.save_npz, sp.coo_matrix(HAMMING)),
        saved(sp.save_npz, sp.csc_matrix(HAMMING)),
        saved(np.save, HAMMING.astype(np.uint8)),
        saved(np.save, np.asfortranarray(HAMMING, np.float16)),
    ],
}


def zip_members(sample):
    with zipfile.ZipFile(io.BytesIO(sample)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def mutate_npz_array(arrays, rng):
    """A sound .npz in which one array has other values, or another type or shape."""
    name = rng.choice(list(arrays))
    return saved(np.savez, **arrays | {name: mutate_array(arrays[name], rng)})


def mat_variables(sample):
    """A .mat file's variables, unpacked."""
    rest = sample[128:]
    while rest:
        end = 8 + int.from_bytes(rest[4:8], "little")
        yield zlib.decompress(rest[8:end]) if rest[0] == 15 else rest[:end]
        rest = rest[end:]


def mutate_mat_variable(variables, rng):
    """A .mat file with one variable changed and then perhaps packed, under a checksum that fits."""
    variables = list(variables)
    chosen = rng.randrange(len(variables))
    data = mutate(variables[chosen][8:], rng)
    data = struct.pack("<II", 14, len(data)) + data
    if rng.random() < 0.5:
        data = zlib.compress(data, 0)
        data = struct.pack("<II", 15, len(data)) + data
    variables[chosen] = data
    return b"".join([b"\0\1IM".rjust(128), *variables])


@pytest.mark.parametrize("format", OTHER_SAMPLES)
def test_a_changed_file_is_read_or_refused(tmp_path, format):
    samples = [*written(tmp_path, format), *OTHER_SAMPLES[format]]
    cases = [(mutate, sample) for sample in samples]
    if format == "npz":
        for sample in (sample for sample in samples if sample.startswith(b"PK")):
            cases += [(mutate_zip_member, zip_members(sample))]
            cases += [(mutate_npz_array, dict(np.load(io.BytesIO(sample))))]
    if format == "mat":
        cases += [(mutate_mat_variable, list(mat_variables(sample))) for sample in samples]
    usual = {"lifting": 3} if format == "base" else {}
    path, meanings = tmp_path / "input", []
    if format not in ("mat", "npz"):
        # Octave's header is comments that must stay together.
        for sample in (sample for sample in samples if b"# name" not in sample):
            path.write_bytes(sample)
            meanings.append((sample, ldpc.read(path, **usual)))
    options = expected = None

    def make_input(rng):
        nonlocal options, expected
        options, expected = usual, None
        if (draw := rng.random()) < 0.1 and meanings:
            sample, expected = rng.choice(meanings)
            return restyle(sample, rng)
        if draw > 0.9:
            options = rng.choice(OPTIONS)
        mutator, sample = rng.choice(cases)
        return mutator(sample, rng)

    def read_and_check(path):
        try:
            code = ldpc.read(path, **options)
        except ValueError as error:
            assert expected is None, error  # noqa: PT017
            raise
        assert expected is None or code == expected
        H = code.H
        H.check_format(full_check=True)
        assert (H.data == 1).all()
        assert code.sent.max() < H.shape[1]

    fuzz(read_and_check, make_input, path)
