"""Train a network, decode a noisy batch and draw error-rate curves: what ``make demo`` runs."""

import argparse
import time

import numpy as np

import pybp
from pybp import ldpc, nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="fewer frames for the curves")
arguments = parser.parse_args()
pybp.show_config()
rng = np.random.default_rng(0)

print("\nBack-propagation: which of three spiral arms is a point on?")
labels = rng.integers(0, 3, 60_000)
radius = rng.uniform(0.1, 1, len(labels))
angle = 2 * np.pi * (labels / 3 + radius) + rng.normal(0, 0.2, len(labels))
X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]).astype(np.float32)
net = nn.MLP([2, 64, 64, 3], activation="relu", output="softmax", seed=0)
history = net.fit(X[:50_000], labels[:50_000], epochs=20, batch_size=200)
accuracy = np.mean(net.predict(X[50_000:]).argmax(axis=1) == labels[50_000:])
speed = 20 * 50_000 / history.seconds
print(f"  {accuracy:.1%} right on new points; trained at {speed:,.0f} samples/s")

print("\nBelief propagation: 2,000 frames of WiMAX (2304, 1152) at Eb/N0 = 2 dB")
code = ldpc.codes.wimax(2304, "1/2")
messages = rng.integers(0, 2, (2_000, code.k), np.uint8)
words = code.encode(messages)
llr = ldpc.AWGN(2.0).transmit(words, rate=code.rate, seed=0)
decoder = ldpc.Decoder(code, rule="offset-min-sum", precision="int8")
decoder.decode(llr)  # The first call also sets up the graph and the memory.
start = time.perf_counter()
result = decoder.decode(llr)
speed = llr.size / (time.perf_counter() - start) / 1e6
print(f"  {np.mean((llr < 0) != words):.1%} of bits arrive wrong", end="; ")
print(f"{np.sum(result.message != messages):,} of {messages.size:,} message bits stay wrong")
print(f"  {result.iterations.mean():.1f} iterations for a frame, {speed:,.0f} coded Mbit/s\n")

short = ldpc.codes.regular(1008, 3, 6)
rules = ["sum-product", "min-sum", "normalized-min-sum", "offset-min-sum"]
curves = ldpc.simulate(
    [ldpc.Decoder(short, rule, "flooding") for rule in rules],
    ebn0_db=[1, 1.5, 2, 2.5],
    max_frames=2_000 if arguments.quick else 100_000,
)
print(curves[0])
ldpc.plot(curves, "demo.png", labels=rules, title="Regular (3, 6) code of length 1008")
print("\nDrew this curve and three of min-sum in demo.png")
