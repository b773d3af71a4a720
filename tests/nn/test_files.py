"""Model files: what is saved comes back exactly, and anything else is refused with its cause."""

import contextlib
import json
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from pybp import _store, nn
from tests.fuzzing import fuzz
from tests.mutations import changed_stores, mutate
from tests.nn.support import OPTIMIZERS, assert_same_state, mlp, problem
from tests.support import ROOT

STORED = ROOT / "tests" / "stored" / "network-1.safetensors"


@pytest.fixture
def path(tmp_path):
    """A copy of the stored file."""
    path = tmp_path / "nét work.safetensors"
    path.write_bytes(STORED.read_bytes())
    return path


def split(contents):
    end = 8 + int.from_bytes(contents[:8], "little")
    return json.loads(contents[8:end]), contents[end:]


def join(header, data):
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("optimizer", [*OPTIMIZERS, nn.Adam(0.01, schedule=nn.CosineDecay(4))])
def test_training_resumes_bit_for_bit(path, dtype, optimizer):
    whole, paused = (mlp([5, 9, 3], dropout=0.2, input_scale=0.3, dtype=dtype) for _ in range(2))
    X, y = problem(whole, 20)
    whole.fit(X, y, 4, 8, optimizer)
    paused.fit(X, y, 2, 8, optimizer)
    paused.save(path)
    resumed = nn.load(str(path))
    resumed.fit(X, y, 2, 8, optimizer)
    assert type(resumed) is nn.MLP
    assert_same_state(resumed, whole)


def test_version_1_still_loads():
    net = nn.load(STORED)
    assert net.layers == (nn.Dense(4, "tanh"), nn.Dropout(0.1), nn.Dense(1, "sigmoid"))
    assert net.predict([[0, 0], [0, 2], [2, 0], [2, 2]]).round().ravel().tolist() == [0, 1, 1, 0]
    assert (net.input_scale, net.seed, net.get_state()[0]["updates"]) == (0.5, 1, 500)


def test_other_tools_can_read_the_weights(path):
    np.testing.assert_equal(safetensors.numpy.load_file(path), nn.load(path).get_state()[1])


def test_equal_networks_give_equal_files(path, tmp_path):
    nn.load(path).save(path)
    nn.load(path).save(tmp_path / "again")
    assert path.read_bytes() == (tmp_path / "again").read_bytes()


def test_the_store_keeps_any_layout_and_type(path):
    arrays = {
        "transposed": np.arange(6.0).reshape(2, 3).T,
        "strided": np.arange(9, dtype=np.int8)[::-2],
        "scalar": np.array(True),
        "empty": np.zeros((0, 3), np.float32),
    }
    description = {"version": 2, "note": "é", "rate": 0.1, "table": {10: 1, 9: 2}}
    _store.write(path, "thing", description, arrays)
    read = _store.read(path, "thing", 2, lambda *contents: contents)
    np.testing.assert_equal(read, (description | {"table": {"10": 1, "9": 2}}, arrays))
    with pytest.raises(ValueError, match="expected a network, but it holds a thing"):
        nn.load(path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "cut short"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:100], "cut short"),
        (lambda data: pickle.dumps(nn.MLP([2, 1])), "not a safetensors file"),
        (
            lambda data: (10**12).to_bytes(8, "little") + data[8:],
            "(header too large|HeaderTooLarge)",
        ),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b"tanh", b"relu"), "checksum"),
        (lambda data: data.replace(b'"F32"', b'"I32"'), "checksum"),
        (lambda data: data.replace(b'version\\": 1', b'version\\": 9'), "version 9.*upgrade pybp"),
        (lambda data: safetensors.numpy.save({"weight": np.ones(2)}), "holds no pybp network"),
        (lambda data: safetensors.numpy.save({}, {"pybp": "[1]"}), "description is damaged"),
        (lambda data: safetensors.numpy.save({}, {"pybp": "[" * 10**5}), "recursion"),
    ],
)
def test_a_damaged_file_is_refused_with_its_name_and_the_cause(path, damage, cause):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"cannot load .*work.safetensors: .*{cause}"):
        nn.load(path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"shape": [2**19, 2**19], "data_offsets": [0, 2**40]}, "damaged"),
        ({"shape": [2**62, 2**62]}, "damaged"),
        ({"shape": [2], "dtype": "BF16"}, "unsupported type BF16"),
    ],
)
def test_an_array_that_cannot_be_read_is_refused(path, entry, cause):
    header, data = split(path.read_bytes())
    header["2.bias"] |= entry
    path.write_bytes(join(header, data))
    with pytest.raises(ValueError, match=cause):
        nn.load(path)


@pytest.mark.parametrize(("inputs", "cause"), [(2**30, "at most"), (10**8, "0.weight must be")])
def test_layers_that_ask_for_huge_memory_are_refused(path, inputs, cause):
    description, arrays = nn.load(path).get_state()
    _store.write(path, "network", description | {"inputs": inputs}, arrays)
    with pytest.raises(ValueError, match=cause):
        nn.load(path)


def test_a_file_past_the_limit_is_refused_unread(path):
    with path.open("r+b") as file:
        file.truncate(2**40)  # Takes no space on the disk.
    with pytest.raises(ValueError, match="at most 68,719,476,736 bytes"):
        nn.load(path)
    path.unlink()


def test_wrong_paths_raise_the_usual_errors(tmp_path):
    for use in (nn.load, nn.MLP([2, 1]).save):
        with pytest.raises(FileNotFoundError, match="absent"):
            use(tmp_path / "absent" / "net")
        with pytest.raises(IsADirectoryError):
            use(tmp_path)


def test_a_kill_while_saving_leaves_the_earlier_file_whole(path):
    # The system ends the process in the middle of the write, when the file outgrows its quota.
    script = """if True:
        import resource, signal, sys
        from pybp import nn
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        nn.MLP([300, 300]).save(sys.argv[1])
    """
    process = subprocess.run([sys.executable, "-B", "-c", script, path], cwd=ROOT, check=False)
    assert process.returncode == -signal.SIGXFSZ
    assert path.read_bytes() == STORED.read_bytes()


def test_a_state_that_is_not_two_dictionaries_of_arrays_is_refused():
    description, arrays = nn.load(STORED).get_state()
    for state in [(description, [*arrays.values()]), (arrays["0.bias"], arrays)]:
        with pytest.raises(ValueError, match="two dictionaries"):
            nn.Sequential.from_state(*state)
    with pytest.raises(ValueError, match=r"0\.bias must be float32"):
        nn.Sequential.from_state(description, arrays | {"0.bias": None})


def test_a_changed_file_is_used_or_refused_and_only_a_new_checksum_changes_the_network(path):
    paths = [STORED, STORED, STORED.with_name("sequences-1.safetensors")]
    originals = [(each.read_bytes(), nn.load(each)) for each in paths]
    words = "dense dropout embedding rnn lstm last segments sigmoid softmax relu exp step identity"
    words += " cross_entropy poisson perceptron float64 velocity MLP Perceptron units kind length"
    with_new_checksum = changed_stores(paths, "network", words.split())
    original = None

    def make_input(rng):
        nonlocal original
        sample, original = rng.choice(originals) if rng.random() < 0.5 else (None, None)
        return mutate(sample, rng) if sample else with_new_checksum(rng)

    def use(path):
        net = nn.load(path)
        if original is not None:
            assert_same_state(net, original)
            return
        X, y = problem(net, 3)
        if net.layers[0].kind == "embedding":
            X = np.arange(9).reshape(3, 3) % net.inputs
        # A file may hold weights that are not finite.
        with contextlib.suppress(FloatingPointError):
            net.fit(X, y)

    fuzz(use, make_input, path)
