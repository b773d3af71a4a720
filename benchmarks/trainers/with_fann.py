"""FANN 2.2, the C library, through ctypes. It has no softmax and no mini-batches."""

import ctypes
import ctypes.util
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Job
from benchmarks.workloads import MOMENTUM, Perceptron

# From the enumerations in fann_data.h.
SIGMOID, INCREMENTAL, LINEAR_ERROR = 3, 0, 0


def train_perceptron(work: Perceptron) -> Job:
    name = ctypes.util.find_library("floatfann")
    if name is None:
        raise ImportError("libfloatfann is not installed")
    fann = ctypes.CDLL(name)
    fann.fann_create_standard_array.restype = ctypes.c_void_p
    fann.fann_read_train_from_file.restype = ctypes.c_void_p

    epoch = work.epoch()
    sizes = (ctypes.c_uint * len(work.sizes))(*work.sizes)
    net = ctypes.c_void_p(fann.fann_create_standard_array(len(sizes), sizes))
    fann.fann_set_activation_function_hidden(net, SIGMOID)
    fann.fann_set_activation_function_output(net, SIGMOID)
    fann.fann_set_training_algorithm(net, INCREMENTAL)
    fann.fann_set_train_error_function(net, LINEAR_ERROR)
    fann.fann_set_learning_rate(net, ctypes.c_float(epoch.rate))
    fann.fann_set_learning_momentum(net, ctypes.c_float(MOMENTUM))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "samples.txt"
        header = f"{len(epoch.X)} {work.sizes[0]} {work.sizes[-1]}"
        np.savetxt(path, np.hstack([epoch.X, epoch.y]), "%g", header=header, comments="")
        data = ctypes.c_void_p(fann.fann_read_train_from_file(bytes(path)))

    def run() -> None:
        fann.fann_shuffle_train_data(data)
        fann.fann_train_epoch(net, data)

    return Job(run, epoch.thousands)
