"""Saved decoders, in Python and on the command line."""

import json
import pickle
import shlex

import numpy as np
import pytest

from pybp import _store, cli, ldpc, learned, nn
from tests.fuzzing import fuzz, mutate
from tests.ldpc.decoding import assert_same_results, decode_fully, noisy_frames
from tests.learned.support import CODES, weighted
from tests.support import ROOT

STORED = ROOT / "tests" / "stored" / "decoder-1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decoder.safetensors"


def contents(path):
    return _store.read(path, "decoder", 1, lambda *both: both)


def use(path):
    decoder = learned.load(path)
    decoder.replace(max_iter=min(decoder.max_iter, 4)).decode(np.ones(decoder.code.n))


@pytest.mark.parametrize(
    "decoder",
    [
        weighted(CODES["awkward"](), "circulant", schedule="flooding", precision="int8"),
        weighted(CODES["repeating"](), early_stop=False),
        weighted(CODES["ragged"](), "iteration"),
        ldpc.Decoder(CODES["nr"](), "offset-min-sum", offset=0.3),
    ],
    ids=lambda decoder: decoder.label,
)
def test_a_loaded_decoder_is_the_one_saved(path, decoder):
    decoder.save(path)
    loaded = learned.load(path)
    assert (loaded.fingerprint, loaded.code.name) == (decoder.fingerprint, decoder.code.name)
    llr = noisy_frames(decoder.code, 20, 2)[1]
    assert_same_results(decode_fully(loaded, llr), decode_fully(decoder, llr))
    np.testing.assert_array_equal(loaded.decode(llr).message, decoder.decode(llr).message)


def test_the_files_of_version_1_still_load():
    for decoder in learned.load(STORED), pickle.loads(STORED.with_suffix(".pickle").read_bytes()):
        assert decoder.fingerprint == "e0f53ae697a09708da052bdb3943f80f"
        assert decoder.weights.loss.shape == (5,)
        posteriors = decoder.decode(np.cos(np.arange(decoder.code.n)) + 0.7, soft=True).llr
        assert posteriors.sum() == pytest.approx(1000000015047466219876688855040.0000, rel=1e-5)


def test_a_file_for_another_code_is_refused(path):
    code = CODES["nr"]()
    weighted(code).save(path)
    assert learned.load(path, code).code is code
    with pytest.raises(ValueError, match=r"decoder\.safetensors: .* another code"):
        learned.load(path, CODES["repeating"]())

    description, arrays = contents(path)
    _store.write(path, "decoder", description, arrays | {"sent": arrays["sent"][1:]})
    with pytest.raises(ValueError, match="another code than the one it holds"):
        learned.load(path)


def test_a_network_or_a_later_version_is_refused(path):
    nn.MLP([2, 2]).save(path)
    with pytest.raises(ValueError, match="expected a decoder, but it holds a network"):
        learned.load(path)
    description, arrays = contents(STORED)
    _store.write(path, "decoder", description | {"version": 2}, arrays)
    with pytest.raises(ValueError, match="upgrade pybp"):
        learned.load(path)


def test_changed_bytes_never_give_another_decoder(path):
    expected = learned.load(STORED).fingerprint

    def load(path):
        assert learned.load(path).fingerprint == expected

    fuzz(load, [STORED.read_bytes()], path)


def test_a_changed_description_with_a_sound_checksum_is_used_or_refused(path):
    description, arrays = contents(STORED)

    def mutator(sample, rng):
        while True:
            try:
                _store.write(path, "decoder", json.loads(mutate(sample, rng)), arrays)
                return path.read_bytes()
            except (ValueError, TypeError):
                continue  # No longer a JSON object.

    assert fuzz(use, [json.dumps(description, indent=0).encode()], path, mutator)


def test_changed_arrays_with_a_sound_checksum_are_used_or_refused(path):
    description, arrays = contents(STORED)

    def mutator(name, rng):
        old = arrays[name]
        dtype = np.dtype(rng.choice([old.dtype] * 4 + ["f8", "f2", "i8", "u8", "i1", "?"]))
        data = mutate(old.tobytes(), rng)
        new = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
        shape = old.shape if new.size == old.size else rng.choice([(-1,), (1, -1), (-1, 1, 1)])
        _store.write(path, "decoder", description, arrays | {name: new.reshape(shape)})
        return path.read_bytes()

    assert fuzz(use, sorted(arrays), path, mutator)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert cli.main(shlex.split(line)) == status
        return "".join(capsys.readouterr())

    return run


def test_the_command_trains_simulates_and_decodes_as_the_library_does(run):
    code = CODES["nr"]()
    start = ldpc.Decoder(code, "min-sum", "flooding", 4)
    expected = learned.train(start, (1, 3), 9, 20, seed=2, per="circulant")
    run(
        "train nr:30:100 a.safetensors --ebn0 1 3 --max-iter 4 --schedule flooding --steps 9"
        " --batch-size 20 --seed 2 --per circulant"
    )
    assert learned.load("a.safetensors").fingerprint == expected.fingerprint

    printed = run("simulate nr:30:100 --decoder a.safetensors --ebn0 1")
    assert expected.label in printed
    assert "sum-product" not in printed
    both = "--decoder a.safetensors --rule normalized-min-sum --scale 0.7"
    assert "normalized-min-sum 0.7" in run(f"simulate nr:30:100 {both} --ebn0 1")

    llr = noisy_frames(code, 9, 2)[1]
    np.save("llr.npy", llr)
    run("decode nr:30:100 llr.npy out.npy --decoder a.safetensors --precision int8 --write llr")
    posteriors = expected.replace(precision="int8").decode(llr, soft=True).llr
    np.testing.assert_array_equal(np.load("out.npy"), posteriors)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate nr:30:104 --decoder a.safetensors --ebn0 1", "another code"),
        ("simulate nr:30:100 --decoder a.safetensors --ebn0 1 --scale 0.5", "scale= belongs"),
        ("simulate nr:30:100 --decoder b.safetensors --ebn0 1", "No such file"),
        ("simulate nr:30:100 --decoder a.safetensors --ebn0 1 --checkpoint a.safetensors", "twice"),
        ("decode nr:30:100 in.npy out.npy --decoder a.safetensors --rule tanh", "either"),
        ("train nr:30:100 code.alist --ebn0 1 2 --max-iter 2", ".safetensors"),
        ("train nr:30:100 a.safetensors --ebn0 1 2 --max-iter 0", "at least 1"),
    ],
)
def test_the_command_refuses_in_one_line_and_leaves_the_file(run, line, message):
    decoder = weighted(CODES["nr"]())
    decoder.save("a.safetensors")
    (error,) = run(line, status=2).splitlines()
    assert message in error
    assert learned.load("a.safetensors").fingerprint == decoder.fingerprint


def test_a_loss_past_float32_is_kept_as_infinity_without_a_warning(recwarn):
    weights = ldpc.Weights(ldpc.Code([[1, 1]]), loss=[1e300])
    assert weights.loss.tolist() == [np.inf]
    assert not recwarn
