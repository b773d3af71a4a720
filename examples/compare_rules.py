"""Compare sum-product with three forms of min-sum: ``python examples/compare_rules.py [PICTURE]``.

This repeats the comparison by Wang Dongmei et al., Science Technology and Engineering 10(12), 2010.
Their code is not known to us, so a regular (3, 6) code of length 1008 stands in for it.
"""

import argparse

from pybp import ldpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="compare_rules.png")
parser.add_argument("--quick", action="store_true", help="a hundredth of the frames")
arguments = parser.parse_args()

code = ldpc.codes.regular(1008, 3, 6, seed=0)
rules = {
    "sum-product": {"rule": "sum-product"},
    "min-sum": {"rule": "min-sum"},
    "normalized min-sum, 0.8": {"rule": "normalized-min-sum", "scale": 0.8},
    "offset min-sum, 0.5": {"rule": "offset-min-sum", "offset": 0.5},
}
decoders = [ldpc.Decoder(code, schedule="flooding", max_iter=50, **rule) for rule in rules.values()]
frames = 2_000 if arguments.quick else 200_000
curves = ldpc.simulate(decoders, ebn0_db=[1, 1.25, 1.5, 1.75, 2, 2.25, 2.5], max_frames=frames)
print(*curves, sep="\n\n")
title = "Regular (3, 6) code of length 1008, flooding, 50 iterations"
ldpc.plot(curves, arguments.picture, labels=rules, title=title)
print(f"\nDrew {arguments.picture}")
