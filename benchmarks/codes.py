"""Rows for encoding, building and reading LDPC codes."""

import contextlib
import functools
import io
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

from benchmarks.harness import Job, Row
from pybp import ldpc
from pybp.ldpc import codes

Builder = Callable[[], ldpc.Code]

FAMILIES: dict[str, Builder] = {
    "wifi": partial(codes.wifi, 1944, "1/2"),
    "wimax": partial(codes.wimax, 576, "1/2"),
    "dvbs2": partial(codes.dvbs2, 64800, "1/2"),
    "ar4ja": partial(codes.ar4ja, 16384, "1/2"),
    "c2": codes.ccsds_c2,
    "nr": partial(codes.nr, 8448, 25344),
    "regular": partial(codes.regular, 8000, 3, 6),
    "peg": partial(codes.peg, 2016, 1008, 3),
}


def _messages(code: ldpc.Code, frames: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2, size=(frames, code.k), dtype=np.uint8)


def _encode(build: Builder, frames: int) -> Job:
    code = build()
    return Job(partial(code.encode, _messages(code, frames)), frames * code.n / 1e6)


def _sionna_encode(family: str, frames: int) -> Job:
    import torch
    from sionna.phy.fec.ldpc import LDPC5GEncoder
    from sionna.phy.fec.linear import LinearEncoder

    code = FAMILIES[family]()
    if family == "nr":
        encoder = LDPC5GEncoder(code.k, code.n)
    else:
        encoder = LinearEncoder(code.encode(np.eye(code.k)))
    messages = torch.from_numpy(_messages(code, frames)).float()
    return Job(partial(encoder, messages), frames * code.n / 1e6)


def _encoder_rows(family: str) -> list[Row]:
    # Sionna needs a dense generator matrix for all but 5G, which rules out the long codes.
    has_peer = family in ("wifi", "wimax", "nr", "peg")
    return [
        Row(
            f"encode-{family}-{frames}",
            f"encode {family} in batches of {frames}",
            "coded Mbit/s",
            partial(_encode, FAMILIES[family], frames),
            {"Sionna": partial(_sionna_encode, family, frames)} if has_peer else {},
        )
        for frames in (1, 256)
    ]


def _build(build: Builder) -> Job:
    def run() -> None:
        code = build()
        code.encode(np.zeros(code.k, np.uint8))

    return Job(run, 1)


def _sionna_nr() -> Job:
    from sionna.phy.fec.ldpc import LDPC5GEncoder

    return Job(lambda: LDPC5GEncoder(8448, 25344), 1)


def _sionna_regular() -> Job:
    from sionna.phy.fec.utils import generate_reg_ldpc

    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            generate_reg_ldpc(3, 6, 1008)

    return Job(run, 1)


def _rank() -> Job:
    H = FAMILIES["regular"]().H
    return Job(lambda: ldpc.Code(H).k, 1)


def _ldpc_rank() -> Job:
    from ldpc.mod2 import rank

    return Job(partial(rank, FAMILIES["regular"]().H.copy()), 1)


def _networkx_girth() -> Job:
    import networkx

    graph = networkx.bipartite.from_biadjacency_matrix(FAMILIES["peg"]().H)
    return Job(partial(networkx.girth, graph), 1)


@functools.cache
def _folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def _read(family: str, format: str, reader: Callable[[Path], object]) -> Job:
    code, path = FAMILIES[family](), Path(_folder().name, f"H.{format}")
    code.write(path, format)
    return Job(partial(reader, path), code.H.nnz / 1e6)


def _sionna_alist(path: Path) -> object:
    from sionna.phy.fec.utils import alist2mat, load_alist

    return alist2mat(load_alist(str(path)), verbose=False)


def _reader_row(family: str, format: str, peer: str, reader: Callable[[Path], object]) -> Row:
    ours = partial(ldpc.read, lifting=384 if format == "base" else None)
    return Row(
        f"read-{format}",
        f"read {family} from {format}, to a checked Code"
        + " (the peer stops at a matrix)" * bool(peer),
        "M edges/s",
        partial(_read, family, format, ours),
        {peer: partial(_read, family, format, reader)} if peer else {},
    )


ROWS = [
    *(row for family in FAMILIES for row in _encoder_rows(family)),
    *(
        Row(
            f"build-{family}",
            f"build {family} and its encoder",
            "codes/s",
            partial(_build, build),
            {"Sionna": _sionna_nr} if family == "nr" else {},
        )
        for family, build in FAMILIES.items()
    ),
    Row(
        "build-regular-matrix",
        "build the H of a regular (3, 6) code of length 1008",
        "codes/s",
        lambda: Job(partial(codes.regular, 1008, 3, 6), 1),
        {"Sionna": _sionna_regular},
    ),
    Row("rank", "k of a regular (8000, 4000) code", "codes/s", _rank, {"ldpc": _ldpc_rank}),
    Row(
        "girth",
        "girth of a PEG code of length 2016",
        "codes/s",
        lambda: Job(FAMILIES["peg"]().girth, 1),
        {"NetworkX": _networkx_girth},
    ),
    _reader_row("regular", "alist", "Sionna", _sionna_alist),
    _reader_row("wifi", "dense", "NumPy", partial(np.loadtxt, dtype=np.uint8)),
    _reader_row("nr", "qc", "", ldpc.read),
    _reader_row("nr", "base", "", ldpc.read),
    _reader_row("nr", "mtx", "SciPy", lambda path: scipy.io.mmread(path).tocsr()),
    _reader_row("nr", "mat", "SciPy", lambda path: scipy.io.loadmat(path)["H"].tocsr()),
    _reader_row("nr", "npz", "SciPy", scipy.sparse.load_npz),
]
