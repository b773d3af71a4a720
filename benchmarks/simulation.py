"""Rows for channels and ``ldpc.simulate``.

``python -m benchmarks.simulation`` shows the peak memory as a run grows to 10^8 frames.
"""

import resource
import sys
from functools import partial

import numpy as np

from benchmarks.decoding import restated
from benchmarks.harness import Job, Row
from pybp import ldpc
from pybp.ldpc import codes
from pybp.ldpc.channels import MODULATIONS

INT8 = {"rule": "offset-min-sum", "precision": "int8", "max_iter": 20}


def _simulate(code: ldpc.Code, ebn0_db: float, frames: int, **settings: object) -> Job:
    decoder = ldpc.Decoder(code, **INT8 | settings)
    limits = {"frame_errors": None, "max_frames": frames, "progress": False}
    return Job(partial(ldpc.simulate, decoder, ebn0_db, **limits), frames * code.n / 1e6)


def _words() -> np.ndarray:
    return np.random.default_rng(0).integers(2, size=(1000, 1200), dtype=np.uint8)


def _transmit(channel: ldpc.Channel) -> Job:
    words = _words()
    return Job(partial(channel.transmit, words, seed=0), words.size / 1e6)


def _numpy(channel: ldpc.Channel) -> Job:
    """The channels with one bit on an axis, as one would write them by hand."""
    words, rng = _words(), np.random.default_rng(0)

    def transmit() -> np.ndarray:
        signs = 1 - 2 * words.astype(np.float32)
        if isinstance(channel, ldpc.BSC | ldpc.BEC):
            hit = rng.random(words.shape, np.float32) < channel.p
            return 2.2 * np.where(hit, 0 if channel.kind == "bec" else -signs, signs)
        noise = 0.4 * rng.standard_normal(words.shape, np.float32)
        if isinstance(channel, ldpc.AWGN):
            return 12.5 * (signs + noise)
        gain = np.sqrt(rng.standard_exponential(words.shape, np.float32))
        return 12.5 * gain * (gain * signs + noise)

    return Job(transmit, words.size / 1e6)


def _sionna(channel: ldpc.AWGN | ldpc.Rayleigh) -> Job:
    import torch
    from sionna.phy.channel import AWGN
    from sionna.phy.mapping import Demapper, Mapper
    from sionna.phy.utils import complex_normal

    words = torch.from_numpy(_words()).float()
    mapper, awgn = Mapper("qam", channel.bits_per_symbol), AWGN()
    demapper, noise = Demapper("app", "qam", channel.bits_per_symbol), torch.tensor(0.3)

    def transmit() -> torch.Tensor:
        x = mapper(words)
        if isinstance(channel, ldpc.AWGN):
            return demapper(awgn(x, noise), noise)
        h = complex_normal(x.shape)
        return demapper(awgn(h * x, noise) / h, noise / h.abs() ** 2)

    return Job(transmit, words.numel() / 1e6)


def _channel_row(channel: ldpc.Channel) -> Row:
    is_complex = getattr(channel, "bits_per_symbol", 1) > 1
    return Row(
        f"channel-{channel.family.lower().replace(' ', '-')}",
        f"{channel.family}, 1,000 words of 1,200 bits to LLRs",
        "Mbit/s",
        partial(_transmit, channel),
        {"Sionna": partial(_sionna, channel)}
        if is_complex
        else {"NumPy": partial(_numpy, channel)},
        2,
    )


ROWS = [
    Row(
        "D7",
        "whole simulation, WiMAX 576 at 2.5 dB, int8 layered offset min-sum, at most 20 iterations",
        "Mbit/s",
        lambda: _simulate(codes.wimax(576, "1/2"), 2.5, 50_000),
        {"AFF3CT, restated": restated("M", 145 / 8)},
        8,
    ),
    Row(
        "simulate-default",
        "whole simulation, WiMAX 576 at 2.5 dB, float32 layered sum-product",
        "Mbit/s",
        lambda: _simulate(
            codes.wimax(576, "1/2"), 2.5, 20_000, rule="sum-product", precision="float32"
        ),
    ),
    Row(
        "simulate-dvbs2",
        "whole simulation, DVB-S2 (64800, 32400) at 1.5 dB, int8",
        "Mbit/s",
        lambda: _simulate(codes.dvbs2(64800, "1/2"), 1.5, 256),
    ),
    Row(
        "simulate-undecoded",
        "source, encoder, channel and counting: WiMAX 576 with no iterations",
        "Mbit/s",
        lambda: _simulate(codes.wimax(576, "1/2"), 12, 50_000, max_iter=0),
    ),
    *(
        _channel_row(kind(esn0_db=5, modulation=modulation))
        for kind in (ldpc.AWGN, ldpc.Rayleigh)
        for modulation in MODULATIONS
    ),
    _channel_row(ldpc.BSC(0.1)),
    _channel_row(ldpc.BEC(0.1)),
]


def show_peak_memory() -> None:
    code = codes.regular(96, 3, 6)
    for power in range(5, 9):
        (point,) = _simulate(code, 5, 10**power).run()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"10^{power} frames of 96 bits: peak {megabytes:.1f} MB, {point.seconds:.1f} s")


if __name__ == "__main__":
    show_peak_memory()
