"""Train an 8-20-8 network to reproduce its input, one sample at a time."""

import numpy as np

from pybp import nn

X = np.eye(8)
for loss in ("squared_error", "cross_entropy"):
    net = nn.MLP([8, 20, 8], loss=loss, seed=0)
    net.fit(X, X, epochs=150, batch_size=1, optimizer=nn.SGD(0.1, momentum=0.9))
    print(f"{loss}: the worst output is off by {abs(net.predict(X) - X).max():.3f}")

print(np.array2string(net.predict(X), precision=2, suppress_small=True, floatmode="fixed"))
