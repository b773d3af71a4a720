"""How far back do an RNN, an LSTM and a hierarchical LSTM learn to remember?

The task is to name the first of T random symbols out of 8. Each model learns it from scratch for
each T, and then with a curriculum, in which one network goes from the shortest T to the longest.
The whole run takes a few minutes.
"""

import argparse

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
    "RNN": lambda seed: flat(nn.RNN(32), seed),
    "LSTM": lambda seed: flat(nn.LSTM(32), seed),
    "Hierarchical LSTM": lambda seed: nn.HierarchicalLSTM(
        [8, 32, 32, 8], "softmax", segment=10, seed=seed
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


def accuracies(name: str, seed: int, curriculum: bool) -> list[float]:
    net = MODELS[name](seed)
    return [accuracy_after_training(net if curriculum else MODELS[name](seed), T) for T in SPANS]


figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for ax, title in zip(panels, ["From scratch", "With a curriculum"], strict=True):
    for name, style in zip(MODELS, ["s-", "^-", "o--"], strict=True):
        runs = [accuracies(name, seed, ax is panels[1]) for seed in range(SEEDS)]
        percent = 100 * np.transpose(runs)
        for span, values in zip(SPANS, percent, strict=True):
            print(f"{title}, {name}, T = {span}:", *(f"{x:.0f}%" for x in values), flush=True)
        [line] = ax.plot(SPANS, np.median(percent, axis=1), style, mfc="none", label=name)
        ax.plot(SPANS, percent, ".", color=line.get_color(), alpha=0.5)
    ax.axhline(100 / 8, color="grey", linestyle=":", label="chance")
    ax.set(title=title, xscale="log", xlabel="steps, T")
    ax.set_xticks(SPANS, map(str, SPANS))

panels[0].set(ylabel="test accuracy, %", ylim=(0, 105))
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
figure.savefig("long_memory.png", dpi=100)
print("Drew long_memory.png")
