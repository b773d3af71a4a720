"""Classify Fashion-MNIST with an LSTM that reads each image row by row: 28 steps of 28 pixels."""

import argparse

import _fashion_mnist

from pybp import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="train for one epoch")
epochs = 1 if parser.parse_args().quick else 4

X, y = _fashion_mnist.load("train")
X_test, y_test = _fashion_mnist.load("t10k")

layers = [nn.LSTM(64, timescale=28), nn.Last(), nn.Dense(10, "softmax")]
net = nn.Sequential(28, layers, input_scale=1 / 255, seed=0)
optimizer = nn.Adam(1e-2, schedule=nn.CosineDecay(epochs))
history = net.fit(X.reshape(-1, 28, 28), y, epochs, 64, optimizer, clip_norm=1)
print(f"{history}: {epochs * len(X) / history.seconds:,.0f} images a second")

labels = net.predict(X_test.reshape(-1, 28, 28)).argmax(axis=1)
print(f"A test accuracy of {(labels == y_test).mean():.1%}")
