"""Rows for trained decoders: training in words per second, and decoding in coded Mbit/s."""

from functools import partial

import numpy as np

from benchmarks.decoding import CODES, mackay, received
from benchmarks.harness import Job, Row
from pybp import ldpc, learned

ITERATIONS = 10
EBN0_DB = 2.0
STEPS = 40


def _train(code_name: str, schedule: str, batch: int, per: str) -> Job:
    decoder = ldpc.Decoder(CODES[code_name](), "min-sum", schedule, ITERATIONS)
    return Job(lambda: learned.train(decoder, EBN0_DB, STEPS, batch, per=per), STEPS * batch)


def _sionna_train(batch: int) -> Job:
    """A lighter task than pybp's: one scale for each edge, and a loss on the last iteration."""
    import torch
    from scipy.sparse import csr_matrix
    from sionna.phy.fec.ldpc import LDPCBPDecoder
    from sionna.phy.fec.ldpc.utils import WeightedBPCallback

    torch.set_num_threads(1)
    code = mackay()
    H = csr_matrix(code.H, dtype=np.float32)
    callback = WeightedBPCallback(H.nnz, pcm=H)
    decoder = LDPCBPDecoder(
        H, cn_update="minsum", hard_out=False, num_iter=ITERATIONS, v2c_callbacks=[callback]
    )
    optimizer = torch.optim.Adam([callback.weights], 0.02, fused=True)
    mean = 4 * code.rate * 10 ** (EBN0_DB / 10)

    def step() -> None:
        # Sionna's LLRs have the other sign.
        llr = -(mean + (2 * mean) ** 0.5 * torch.randn(batch, code.n))
        optimizer.zero_grad()
        torch.nn.functional.softplus(decoder(llr)).mean().backward()
        optimizer.step()

    step()
    if not callback.weights.grad.any():
        raise RuntimeError("the peer's weights must get a gradient")
    return Job(step, batch)


def _decode(code_name: str, frames: int, precision: str, per: str | None) -> Job:
    code = CODES[code_name]()
    decoder = ldpc.Decoder(code, "normalized-min-sum", "layered", ITERATIONS, precision, False)
    if per is not None:
        decoder = learned.train(decoder, EBN0_DB, steps=5, batch_size=16, per=per)
    llr = received(code, frames, 2.5, int8=precision == "int8")
    return Job(lambda: decoder.decode(llr).message, frames * code.n / 1e6)


def _training_row(name: str, code: str, schedule: str, batch: int = 128, per: str = "edge") -> Row:
    work = f"train {code}, {ITERATIONS} {schedule} iterations, batch {batch}, per {per}"
    peers = {"Sionna": partial(_sionna_train, batch)} if name == "D8" else {}
    ours = partial(_train, code, schedule, batch, per)
    return Row(name, work, "words/s", ours, peers, 100 if peers else None)


def _decoding_row(code: str, frames: int, precision: str, per: str) -> Row:
    job = partial(_decode, code, frames, precision)
    return Row(
        f"trained-{precision}-{code}",
        f"{code}, {precision}, weights per {per}, {frames} at a time",
        "Mbit/s",
        partial(job, per),
        {"pybp's normalized min-sum": partial(job, None)},
        0.8 if precision == "int8" else None,
    )


ROWS = [
    _training_row("D8", "mackay", "flooding"),
    _training_row("D8-layered", "mackay", "layered"),
    _training_row("D8-batch-50", "mackay", "flooding", 50),
    _training_row("D8-degree-23", "regular-23", "flooding"),
    _training_row("D8-circulant", "wimax576", "layered", per="circulant"),
    _decoding_row("mackay", 4096, "int8", "edge"),
    _decoding_row("wimax576", 4096, "int8", "edge"),
    _decoding_row("regular-23", 4096, "int8", "edge"),
    _decoding_row("nr", 1, "int8", "circulant"),
    _decoding_row("dvbs2", 4, "int8", "circulant"),
    _decoding_row("mackay", 4096, "float32", "edge"),
]
