"""LDPC codes: build or read one, encode, decode by belief propagation, and measure error rates."""

from pybp.ldpc import codes
from pybp.ldpc.channels import AWGN, BEC, BSC, Channel, Rayleigh
from pybp.ldpc.code import Code
from pybp.ldpc.files import read

__all__ = [
    "AWGN",
    "BEC",
    "BSC",
    "Channel",
    "Code",
    "Rayleigh",
    "codes",
    "read",
]
