"""Saved decoders, in Python and on the command line."""

import pickle
import shlex

import numpy as np
import pytest

from pybp import _store, cli, ldpc, learned, nn
from tests.fuzzing import fuzz
from tests.ldpc.decoding import assert_same_results, decode_fully, noisy_frames
from tests.learned.support import CODES, weighted
from tests.mutations import changed_stores, mutate
from tests.support import ROOT

STORED = ROOT / "tests" / "stored" / "decoder-1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decoder.safetensors"


def contents(path):
    return _store.read(path, "decoder", 1, lambda *both: both)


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
        assert np.delete(posteriors, decoder.code.shortened).sum() == pytest.approx(27.57866)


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


def test_a_changed_file_is_used_or_refused_and_only_a_new_checksum_changes_the_decoder(path):
    # Without weights, nothing ties the arrays to the code that they were saved from.
    code = ldpc.codes.quasi_cyclic([[0, 2, -1, 0], [1, -1, 1, 0]], 3).shorten([1])
    ldpc.Decoder(code, "offset-min-sum", max_iter=3).save(path)
    originals = [(each.read_bytes(), learned.load(each).fingerprint) for each in (STORED, path)]
    words = "sum-product tanh min-sum normalized-min-sum bit-flipping gallager-b flooding int8"
    words += " float64 edge iteration circulant code weights scale"
    with_new_checksum = changed_stores([STORED, path], "decoder", words.split())
    fingerprint = None

    def make_input(rng):
        nonlocal fingerprint
        sample, fingerprint = rng.choice(originals) if rng.random() < 0.5 else (None, None)
        return mutate(sample, rng) if sample else with_new_checksum(rng)

    def use(path):
        decoder = learned.load(path)
        assert fingerprint in (None, decoder.fingerprint)
        if decoder.max_iter > 4:
            decoder = decoder.replace(max_iter=4)
        decoder.decode(np.ones(decoder.code.n))

    fuzz(use, make_input, path)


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
