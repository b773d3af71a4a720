"""Train 784-256-128-100-10 on Fashion-MNIST, whose README lists 88.3% for this network."""

import argparse

import _fashion_mnist

from pybp import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="train for one epoch")
epochs = 1 if parser.parse_args().quick else 8

X, y = _fashion_mnist.load("train")
X_test, y_test = _fashion_mnist.load("t10k")

# The pixels stay uint8, and are scaled a batch at a time.
net = nn.MLP([784, 256, 128, 100, 10], "relu", "softmax", input_scale=1 / 255, seed=0)
optimizer = nn.Adam(2e-3, schedule=nn.CosineDecay(epochs))
history = net.fit(X, y, epochs=epochs, batch_size=128, optimizer=optimizer)
print(f"{history}: {epochs * len(X) / history.seconds:,.0f} images a second")

net.save("fashion_mnist.safetensors")
labels = nn.load("fashion_mnist.safetensors").predict(X_test).argmax(axis=1)
print(f"Wrote fashion_mnist.safetensors, with a test accuracy of {(labels == y_test).mean():.1%}")
