"""LDPC codes: build or read one, encode, decode by belief propagation, and measure error rates."""

from pybp._rules import RULES
from pybp.ldpc import codes
from pybp.ldpc.channels import AWGN, BEC, BSC, Channel, Rayleigh
from pybp.ldpc.code import Code
from pybp.ldpc.decoder import Decoder
from pybp.ldpc.files import read
from pybp.ldpc.result import Result

__all__ = [
    "AWGN",
    "BEC",
    "BSC",
    "RULES",
    "Channel",
    "Code",
    "Decoder",
    "Rayleigh",
    "Result",
    "codes",
    "read",
]
