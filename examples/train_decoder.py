"""Train a decoder for the BCH (63, 45) code: ``python examples/train_decoder.py [PICTURE]``.

Its parity-check matrix is dense and full of short cycles, so sum-product is far from the best
decoder, and a second of training beats it by more than a decibel.
"""

import argparse

import numpy as np

from pybp import ldpc, learned

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="train_decoder.png")
arguments = parser.parse_args()

# Each row is a shift of the parity polynomial.
polynomial = [int(bit) for bit in "1100110010000011001001111100110100101011110011".ljust(63, "0")]
code = ldpc.Code([np.roll(polynomial, row) for row in range(18)], name="BCH (63, 45)")

plain = ldpc.Decoder(code, rule="min-sum", schedule="flooding", max_iter=5)
trained = learned.train(plain, ebn0_db=(3, 8), steps=3000, batch_size=120)
decoders = {
    "min-sum": plain,
    "sum-product": plain.replace(rule="sum-product"),
    "min-sum scaled by 0.5": plain.replace(rule="normalized-min-sum", scale=0.5),
    "trained": trained,
    "trained, in int8": trained.replace(precision="int8"),
}
curves = ldpc.simulate(
    list(decoders.values()), ebn0_db=[3, 4, 5, 6, 7, 8], frame_errors=1000, max_frames=10**6
)

print("Bit error rates at 6 dB")
for name, curve in zip(decoders, curves, strict=True):
    print(f"  {name}: {curve[3].ber:.1e}")
ldpc.plot(curves, arguments.picture, labels=decoders, title="BCH (63, 45), 5 flooding iterations")
print(f"Drew {arguments.picture}")
