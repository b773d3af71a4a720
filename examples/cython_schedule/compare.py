"""Compares orders of visiting the checks of an irregular code, with a decoder written in Cython.

In this folder: `pip install Cython setuptools; cythonize -i schedule.pyx; python compare.py`.
"""

import numpy as np
import schedule

from pybp import ldpc

ITERATIONS = 3
SIGMA = 0.75

code = ldpc.Code(ldpc.codes.wimax(576, "1/2").H)
rng = np.random.default_rng(0)
words = code.encode(rng.integers(2, size=(500, code.k)))
llr = 2 * (1 - 2.0 * words + rng.normal(0, SIGMA, words.shape)) / SIGMA**2

# Row by row is what the library's layered schedule does.
rows = np.arange(code.H.shape[0])
decoder = ldpc.Decoder(code, max_iter=ITERATIONS, precision="float64", early_stop=False)
np.testing.assert_allclose(
    schedule.decode(code.H, llr, np.tile(rows, ITERATIONS)),
    decoder.decode(llr, soft=True).llr,
    rtol=1e-6,
    atol=1e-6,
)
print("Row by row, the posteriors match ldpc.Decoder's.")

degrees = np.diff(code.H.indptr)
orders = {
    "row by row": np.tile(rows, ITERATIONS),
    "lightest checks first": np.tile(np.argsort(degrees, kind="stable"), ITERATIONS),
    "there and back": np.concatenate([rows[:: (-1) ** i] for i in range(ITERATIONS)]),
}
for name, order in orders.items():
    errors = (schedule.decode(code.H, llr, order) < 0) != words
    print(f"{name}: bit error rate {errors.mean():.1e} after {ITERATIONS} iterations")
