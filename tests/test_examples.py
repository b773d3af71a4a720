"""Every script in examples/ runs, and shows what it says that it shows."""

import re

import pytest

from examples import _fashion_mnist
from tests.support import ROOT, run_script

# What a script must print. One that is not listed must print something.
EXPECTED = {
    "compare_rules": [r"Eb/N0 2 dB +1\.\d\de-01", r"Drew compare_rules\.png"],
    "exploding_gradients": [r"No clipping: diverged", r"clip_norm=1: .* to [01]\.\d\d"],
    "fashion_mnist": [r"accuracy of 8\d\.\d%"],
    "fashion_mnist_rows": [r"accuracy of 8\d\.\d%"],
    "identity_encoder": [r"squared_error: .* 0\.(0|1[0-4])", r"cross_entropy: .* 0\.0[01]"],
    "long_memory": [r"scratch, LSTM, T = 30: (9\d|100)%", r"ical LSTM, T = 30: (9\d|100)%"],
    "train_decoder": [r"sum-product.*: 2\.\de-03", r"trained.*int8: [45]\.\de-04"],
    "vanishing_gradients": [r"sigmoid: .*e-0[6-9] .* loss 0\.69", r"relu: .* loss 0\.[0-2]"],
    "xor": [
        r"AND, Perceptron: 4",
        r"AND, LMS: 4",
        r"XOR, Perceptron: [0-3]",
        r"XOR, LMS: [0-3]",
        r"XOR, One hidden layer: 4",
    ],
}


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("[!_]*.py")), ids=lambda path: path.stem
)
def test_an_example_runs(script, tmp_path):
    source = script.read_text(encoding="utf-8")
    if "_fashion_mnist" in source and not _fashion_mnist.FOLDER.is_dir():
        pytest.skip(_fashion_mnist.MISSING)
    process = run_script(script, *["--quick"] * ("--quick" in source), cwd=tmp_path)
    for pattern in EXPECTED.get(script.stem, [r"\S"]):
        assert re.search(pattern, process.stdout), process.stdout
