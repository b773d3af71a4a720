"""LDPC codes: build or read one, encode, decode by belief propagation, and measure error rates."""

from pybp._rules import RULES
from pybp.ldpc import codes
from pybp.ldpc.channels import AWGN, BEC, BSC, Channel, Rayleigh
from pybp.ldpc.code import Code
from pybp.ldpc.curve_files import read_curves, write_curves
from pybp.ldpc.curves import Curve, Point
from pybp.ldpc.decoder import Decoder
from pybp.ldpc.files import read
from pybp.ldpc.plotting import plot
from pybp.ldpc.result import Result
from pybp.ldpc.simulation import simulate
from pybp.ldpc.weights import Weights

__all__ = [
    "AWGN",
    "BEC",
    "BSC",
    "RULES",
    "Channel",
    "Code",
    "Curve",
    "Decoder",
    "Point",
    "Rayleigh",
    "Result",
    "Weights",
    "codes",
    "plot",
    "read",
    "read_curves",
    "simulate",
    "write_curves",
]
