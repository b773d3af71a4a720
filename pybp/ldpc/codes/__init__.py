"""Standard codes and constructions. Each function returns a ``Code``."""

from pybp.ldpc.codes._ccsds import ar4ja, ccsds_c2
from pybp.ldpc.codes._dvbs2 import dvbs2
from pybp.ldpc.codes._ieee import wifi, wimax
from pybp.ldpc.codes._nr import nr
from pybp.ldpc.codes._quasi_cyclic import quasi_cyclic
from pybp.ldpc.codes._random import peg, regular

__all__ = ["ar4ja", "ccsds_c2", "dvbs2", "nr", "peg", "quasi_cyclic", "regular", "wifi", "wimax"]
