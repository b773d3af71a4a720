"""How far back do an RNN, an LSTM and a hierarchical LSTM learn to remember?

The task is to name the first of T random symbols out of 8. The whole run takes a few minutes.
"""

import argparse
import math

import matplotlib.pyplot as plt
import numpy as np

from pybp import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one seed, and short sequences only")
quick = parser.parse_args().quick
SPANS, SEEDS = ([10, 30], 1) if quick else ([10, 30, 100, 300, 1000], 3)
UPDATES, BATCH = 3000, 32


def flat(layer: nn.RNN | nn.LSTM, seed: int) -> nn.Sequential:
    return nn.Sequential(8, [layer, nn.Last(), nn.Dense(8, "softmax")], seed=seed)


MODELS = {
    "RNN": lambda span, seed: flat(nn.RNN(32), seed),
    "LSTM": lambda span, seed: flat(nn.LSTM(32), seed),
    "Hierarchical LSTM": lambda span, seed: nn.HierarchicalLSTM(
        [8, 32, 32, 8], "softmax", segment=math.isqrt(span), seed=seed
    ),
}


def accuracy_after_training(net: nn.Sequential, span: int) -> float:
    """Trains on fresh sequences until the loss is small or the updates run out."""
    random = np.random.default_rng(net.seed)

    def task(rows: int) -> tuple[np.ndarray, np.ndarray]:
        symbols = random.integers(8, size=(rows, span), dtype=np.uint8)
        return np.take(np.eye(8, dtype=np.uint8), symbols, axis=0), symbols[:, 0]

    for _ in range(UPDATES // 100):
        history = net.fit(*task(100 * BATCH), 1, BATCH, nn.Adam(1e-2), clip_norm=1, progress=False)
        if history.loss[-1] < 0.02:
            break
    X, y = task(1000)
    return float((net.predict(X).argmax(axis=1) == y).mean())


figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
for (name, model), marker in zip(MODELS.items(), "s^o", strict=True):
    results = []
    for span in SPANS:
        results.append([accuracy_after_training(model(span, seed), span) for seed in range(SEEDS)])
        print(f"{name}, T = {span}:", *(f"{value:.0%}" for value in results[-1]), flush=True)
    percent = 100 * np.array(results)
    [line] = axes.plot(SPANS, np.median(percent, axis=1), marker=marker, mfc="none", label=name)
    axes.plot(SPANS, percent, ".", color=line.get_color(), alpha=0.5)

axes.axhline(100 / 8, color="grey", linestyle=":", label="chance")
axes.set(xscale="log", xlabel="steps, T", ylabel="test accuracy, %", ylim=(0, 105))
axes.set_xticks(SPANS, map(str, SPANS))
axes.set_title(f"Recall after up to {UPDATES:,} updates: each seed, and the median")
axes.legend()
figure.savefig("long_memory.png", dpi=100)
print("Drew long_memory.png")
