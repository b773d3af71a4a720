"""The error rates in docs/trained-decoders.md: ``python -m benchmarks.trained_error_rates``."""

from functools import partial

import numpy as np

from benchmarks.decoder_quality import needed_ebn0
from pybp import ldpc, learned

SCALES = np.arange(0.6, 0.99, 0.025)


def bch_63_45() -> ldpc.Code:
    """The cyclic parity-check matrix, from h(x) = (x^63 + 1) / g(x)."""
    generator, rest, h = 0o1701317, 1 << 63 | 1, []
    for power in range(45, -1, -1):
        h.append(rest >> (power + 18) & 1)
        rest ^= h[-1] * generator << power
    return ldpc.Code([np.roll(h + [0] * 17, row) for row in range(18)], name="BCH (63, 45)")


def ber_of_all_bits(decoder: ldpc.Decoder, ebn0_db: float, frames: int) -> float:
    """As the papers count it. ``ldpc.simulate`` counts the message bits alone."""
    code, rates = decoder.code, []
    for seed in range(frames // 100_000):
        words = code.encode(np.random.default_rng(seed).integers(0, 2, (100_000, code.k), np.uint8))
        llr = ldpc.AWGN(ebn0_db).transmit(words, rate=code.rate, seed=seed)
        rates.append((decoder.decode(llr).codeword != words).mean())
    return float(np.mean(rates))


def dense_code() -> None:
    plain = ldpc.Decoder(bch_63_45(), "min-sum", "flooding", max_iter=5)
    trained = learned.train(plain, (3, 8), steps=3000, batch_size=120)
    for decoder in [
        plain,
        plain.replace(rule="sum-product"),
        plain.replace(rule="normalized-min-sum", scale=0.5),
        trained,
        trained.replace(precision="int8"),
    ]:
        rates = [f"{ber_of_all_bits(decoder, ebn0_db, 2_000_000):.1e}" for ebn0_db in (6, 7)]
        print(decoder.label, *rates, sep=" | ")


def sparse_code(code: ldpc.Code, schedule: str, ebn0_db: tuple[float, float]) -> None:
    plain = ldpc.Decoder(code, "min-sum", schedule, max_iter=5)
    needed = partial(needed_ebn0, fer=1e-2, errors=2000, step=0.1)
    exact = needed(plain.replace(rule="sum-product"), start=sum(ebn0_db) / 2)
    print(f"\n{code.name}, {schedule}: sum-product needs {exact:.2f} dB")
    guess = round(exact + 0.1, 1)
    scaled = [plain.replace(rule="normalized-min-sum", scale=scale) for scale in SCALES]
    rates = [curve[0].fer for curve in ldpc.simulate(scaled, [guess], frame_errors=1000)]
    per_edge = learned.train(plain, ebn0_db)
    for decoder in [
        scaled[np.argmin(rates)],
        per_edge,
        per_edge.replace(precision="int8"),
        learned.train(plain, ebn0_db, per="circulant"),
    ]:
        print(f"{decoder.label} | {needed(decoder, start=guess) - exact:+.2f} dB", flush=True)


if __name__ == "__main__":
    dense_code()
    sparse_code(ldpc.codes.wimax(576, "1/2"), "layered", (2, 4))
    sparse_code(ldpc.codes.wimax(576, "1/2"), "flooding", (2.5, 4.5))
    sparse_code(ldpc.codes.nr(256, 512), "layered", (2, 4))
    sparse_code(ldpc.codes.nr(500, 1500), "layered", (1.5, 3.5))
