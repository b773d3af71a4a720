"""A gradient explodes in a recurrent network, and clipping rescues the run.

A ReLU RNN learns to add up 20 numbers. For that it must keep its state from step to step, with a
gain near 1, and just beyond lies a cliff: at a gain of 1.5, the gradient grows 3,000-fold on its
way back (Pascanu, Mikolov and Bengio, 2013). Both runs have the same weights, data and rate.
"""

import matplotlib.pyplot as plt
import numpy as np

from pybp import nn

UPDATES, STEPS = 1000, 20

batches = np.random.default_rng(0).normal(size=(UPDATES, 32, STEPS, 1))
figure, (norm_ax, loss_ax) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")

for name, clip_norm in [("No clipping", None), ("clip_norm=1", 1)]:
    net = nn.Sequential(1, [nn.RNN(16, "relu"), nn.Last(), nn.Dense(1, "identity")], seed=0)
    losses, norms = [], []
    try:
        # One update a call, to record each of them.
        for X in batches:
            history = net.fit(
                X, X.sum(axis=1), optimizer=nn.SGD(0.02), clip_norm=clip_norm, gradient_norms=True
            )
            losses += history.loss
            norms += history.gradient_norms[0]
        print(f"{name}: the loss fell from {losses[0]:.1f} to {np.mean(losses[-50:]):.2f}")
    except nn.DivergenceError:
        print(f"{name}: diverged in update {len(losses) + 1}, after a norm of {norms[-1]:.0e}")
        name += f": diverged in update {len(losses) + 1}"
    updates = range(1, len(losses) + 1)
    norm_ax.loglog(updates, norms, linewidth=1, label=name)
    loss_ax.loglog(updates, losses, linewidth=1)

norm_ax.set(xlabel="update", ylabel="the RNN's gradient norm, before clipping")
loss_ax.set(xlabel="update", ylabel="squared error")
figure.legend(loc="outside upper center", ncols=2)
figure.savefig("exploding_gradients.png", dpi=100)
print("Drew exploding_gradients.png")
