"""Reads Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017).

Debian's package dataset-fashion-mnist installs it. Elsewhere, set FASHION_MNIST to a folder with
the four .gz files from https://github.com/zalandoresearch/fashion-mnist.
"""

import gzip
import os
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
MISSING = "needs Debian's package dataset-fashion-mnist, or its folder in FASHION_MNIST"


def load(part: str) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 images, as rows, and the labels of the part "train" or "t10k"."""
    if not FOLDER.is_dir():
        raise SystemExit(f"This example {MISSING}.")
    images = gzip.decompress((FOLDER / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FOLDER / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    images = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
    return images, np.frombuffer(labels, np.uint8, offset=8)
