"""One layer learns AND but never XOR, which no line separates. One hidden layer learns both."""

import matplotlib.pyplot as plt
import numpy as np

from pybp import nn

X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
TASKS = {"AND": X[:, 0] & X[:, 1], "XOR": X[:, 0] ^ X[:, 1]}
MODELS = {
    "Perceptron": (lambda: nn.Perceptron(2, seed=0), nn.SGD(1.0)),
    "LMS": (lambda: nn.LMS(2, seed=0), nn.SGD(0.01)),
    "One hidden layer": (lambda: nn.MLP([2, 4, 1], "tanh", seed=0), nn.SGD(0.1, momentum=0.9)),
}

steps = np.linspace(-0.4, 1.4, 200)
plane = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
colors = {"cmap": "coolwarm", "vmin": 0, "vmax": 1}
figure, axes = plt.subplots(2, 3, figsize=(9, 5.8), sharex=True, sharey=True, layout="constrained")

for row, (task, y) in zip(axes, TASKS.items(), strict=True):
    for ax, (name, (build, optimizer)) in zip(row, MODELS.items(), strict=True):
        net = build()
        net.fit(X, y, epochs=2000, batch_size=1, optimizer=optimizer)
        outputs = net.predict(X).ravel()
        right = ((outputs > 0.5) == y).sum()
        print(f"{task}, {name}: {right} of 4 right, outputs {outputs.round(2)}")

        shading = ax.pcolormesh(steps, steps, net.predict(plane).reshape(200, 200), **colors)
        ax.scatter(*X.T, c=y, s=130, edgecolors="white", linewidths=2, **colors)
        ax.set(title=f"{name}, {task}: {right} of 4", xticks=[0, 1], yticks=[0, 1])

figure.colorbar(shading, ax=axes, label="output (background) and target (dots)")
figure.savefig("xor.png")
print("Wrote xor.png")
