"""The error rates in docs/trained-decoders.md: ``python -m benchmarks.trained_error_rates``."""

import numpy as np

from pybp import ldpc, learned
from tests.learned.support import bch_63_45
from tests.learned.test_error_rates import ber_of_all_bits

FRAME_ERROR_RATE = 1e-2
SCALES = np.arange(0.6, 0.99, 0.025)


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


def needed_ebn0(decoder: ldpc.Decoder, guess: float) -> float:
    """Interpolates between the two points of a grid of 0.1 dB that lie around the rate."""

    def excess(ebn0_db: float) -> float:
        fer = ldpc.simulate(decoder, [ebn0_db], frame_errors=2000)[0].fer
        return float(np.log(fer / FRAME_ERROR_RATE))

    here = excess(guess)
    step = np.copysign(0.1, here)
    while (there := excess(guess + step)) * here > 0:
        guess, here = guess + step, there
    return float(guess + step * here / (here - there))


def sparse_code(code: ldpc.Code, schedule: str, ebn0_db: tuple[float, float]) -> None:
    plain = ldpc.Decoder(code, "min-sum", schedule, max_iter=5)
    exact = needed_ebn0(plain.replace(rule="sum-product"), sum(ebn0_db) / 2)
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
        print(f"{decoder.label} | {needed_ebn0(decoder, guess) - exact:+.2f} dB", flush=True)


if __name__ == "__main__":
    dense_code()
    sparse_code(ldpc.codes.wimax(576, "1/2"), "layered", (2, 4))
    sparse_code(ldpc.codes.wimax(576, "1/2"), "flooding", (2.5, 4.5))
    sparse_code(ldpc.codes.nr(256, 512), "layered", (2, 4))
    sparse_code(ldpc.codes.nr(500, 1500), "layered", (1.5, 3.5))
