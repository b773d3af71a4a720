"""Trains a network and decodes a code with an installed pybp. Fails unless both come out right."""

import numpy as np

import pybp
from pybp import ldpc, nn

pybp.config(backend="native")
pybp.show_config()

identity = np.eye(8)
net = nn.MLP([8, 20, 8], seed=0)
net.fit(identity, identity, epochs=150, batch_size=1, optimizer=nn.SGD(0.1, momentum=0.9))
np.testing.assert_allclose(net.predict(identity), identity, atol=0.02)

rng = np.random.default_rng(0)
code = ldpc.codes.wimax(576, "1/2")
messages = rng.integers(2, size=(200, code.k))
sigma = 0.6
received = 1 - 2.0 * code.encode(messages) + rng.normal(0, sigma, (200, code.n))
result = ldpc.Decoder(code).decode(2 * received / sigma**2)
np.testing.assert_array_equal(result.message, messages)

print(f"trained and decoded with {pybp.__file__}")
