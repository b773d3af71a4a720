"""The textbook NumPy twin of every kernel. The extension ``pybp._native`` has the same names."""

from pybp._reference.codes import encode, extend_basis, grow_edges, scan_numbers
from pybp._reference.ldpc.channels import transmit
from pybp._reference.ldpc.decoder import Decoder
from pybp._reference.ldpc.rules import check_node
from pybp._reference.ldpc.simulation import simulate
from pybp._reference.learned import train_decoder
from pybp._reference.nn.network import Network, bfloat16_available
from pybp._reference.ops import sigmoid, sigmoid_backward

__all__ = [
    "Decoder",
    "Network",
    "bfloat16_available",
    "check_node",
    "encode",
    "extend_basis",
    "grow_edges",
    "scan_numbers",
    "sigmoid",
    "sigmoid_backward",
    "simulate",
    "train_decoder",
    "transmit",
]
