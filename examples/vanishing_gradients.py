"""Each sigmoid layer shrinks the gradient that passes back through it, as its slope is at most 1/4.

ReLU's slope is 1 wherever the unit is on, so the first layers keep learning.
"""

import matplotlib.pyplot as plt
import numpy as np

from pybp import nn

HIDDEN_LAYERS = 12

X = np.random.default_rng(0).normal(size=(2000, 16))
y = X[:, 0] * X[:, 1] > 0
figure, (norms_ax, loss_ax) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")

for activation in ("sigmoid", "relu"):
    net = nn.MLP([16, *[32] * HIDDEN_LAYERS, 1], activation, seed=0)
    history = net.fit(X, y, epochs=60, optimizer=nn.SGD(0.02), gradient_norms=True)
    norms = [of_epochs[0] for of_epochs in history.gradient_norms.values()]
    print(
        f"{activation}: the first layer's gradient is {norms[0] / norms[-1]:.1e} of the last's; "
        f"final loss {history.loss[-1]:.3f}"
    )
    norms_ax.semilogy(range(1, len(norms) + 1), norms, marker="o", label=activation)
    loss_ax.plot(range(1, history.epochs + 1), history.loss, label=activation)

norms_ax.set(xlabel="layer, from the input", ylabel="mean gradient norm in the first epoch")
loss_ax.set(xlabel="epoch", ylabel="cross-entropy")
norms_ax.legend()
figure.savefig("vanishing_gradients.png")
print("Wrote vanishing_gradients.png")
