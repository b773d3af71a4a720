import io
import shlex
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

from pybp import cli, ldpc
from pybp.ldpc import codes
from tests.fuzzing import fuzz
from tests.mutations import mutate
from tests.support import ROOT

CODE = codes.wimax(576, "1/2")
MESSAGES = np.random.default_rng(0).integers(2, size=(5, CODE.k), dtype=np.uint8)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line beside a code, messages and LLRs, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    CODE.write("code.qc")
    np.save("messages.npy", MESSAGES)
    np.save("llr.npy", ldpc.AWGN(4).transmit(CODE.encode(MESSAGES), rate=0.5, seed=0))

    def run(line, status=0):
        assert cli.main(shlex.split(line)) == status
        printed = capsys.readouterr()
        assert not (printed.out if status else printed.err)
        return printed.err if status else printed.out

    return run


def test_simulate_gives_the_librarys_curves_in_every_form(run):
    printed = run(
        "simulate wimax:576:1/2 --rule min-sum normalized-min-sum offset-min-sum --scale 0.7"
        " --offset 0.25 --precision int8 --schedule flooding --max-iter 8 --ebn0 1:2:0.5"
        " --frame-errors 20 --seed 3 -o a.csv a.json --plot a.svg"
    )
    shared = {"precision": "int8", "schedule": "flooding", "max_iter": 8}
    decoders = [
        ldpc.Decoder(CODE, rule="min-sum", **shared),
        ldpc.Decoder(CODE, rule="normalized-min-sum", scale=0.7, **shared),
        ldpc.Decoder(CODE, rule="offset-min-sum", offset=0.25, **shared),
    ]
    assert ldpc.read_curves("a.json") == ldpc.simulate(
        decoders, [1, 1.5, 2], frame_errors=20, seed=3
    )
    assert printed.count("Eb/N0 1.5 dB") == 3
    assert len(Path("a.csv").read_text().splitlines()) == 10
    assert "<svg" in Path("a.svg").read_text()


@pytest.mark.parametrize(
    ("words", "channels"),
    [
        ("--ebn0 -1:0:0.5 2", [ldpc.AWGN(level) for level in (-1, -0.5, 0, 2)]),
        ("--ebn0 0:0.3:0.1", [ldpc.AWGN(level) for level in (0, 0.1, 0.2, 0.3)]),
        ("--ebn0 1, 2,3 --ebn0 4", [ldpc.AWGN(level) for level in (1, 2, 3, 4)]),
        ("--esn0 9 --modulation 16QAM --fading", [ldpc.Rayleigh(esn0_db=9, modulation="16qam")]),
        ("--bsc 0.1:0.08:-0.02", [ldpc.BSC(0.1), ldpc.BSC(0.08)]),
        ("--bec 4e-1", [ldpc.BEC(0.4)]),
    ],
)
def test_channels_are_read_as_people_type_them(run, words, channels):
    run(f"simulate code.qc {words} --max-frames 1e1 --frame-errors none -o a.json")
    (curve,) = ldpc.read_curves("a.json")
    assert [(point.channel, point.frames) for point in curve] == [(each, 10) for each in channels]


def test_encode_and_decode_files(run):
    run("encode code.qc messages.npy words.npy")
    assert np.array_equal(np.load("words.npy"), CODE.encode(MESSAGES))
    assert run("decode wimax:576:1/2 llr.npy out.npy") == "5 of 5 frames converged\n"
    assert np.array_equal(np.load("out.npy"), MESSAGES)
    run("decode code.qc llr.npy out.npy --write llr --rule min-sum")
    assert np.array_equal(np.load("out.npy") < 0, CODE.encode(MESSAGES))


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda llr: llr.astype(">f8"), lambda llr: llr[:0]]
)
def test_any_layout_of_npy_file_decodes(run, form):
    np.save("other.npy", llr := form(np.load("llr.npy")))
    run("decode code.qc other.npy out.npy")
    assert np.array_equal(np.load("out.npy"), MESSAGES[: len(llr)])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("WiFi:648,0.5", codes.wifi(648, "1/2")),
        ("nr:k=100:n=300:rv=2", codes.nr(100, 300, rv=2)),
        ("regular:96:3:6:seed=4", codes.regular(96, 3, 6, 4)),
        ("code.qc", CODE),
    ],
)
def test_info_describes_a_code(run, text, code):
    shown = dict(line.split(": ") for line in run(f"info {text} --girth").splitlines())
    assert (shown["fingerprint"], shown["k"]) == (code.fingerprint, str(code.k))
    assert shown["girth"] == str(code.girth())


def test_a_name_that_the_terminal_cannot_show_is_escaped(run, monkeypatch):
    CODE.write("λ.qc")
    monkeypatch.setattr(
        sys, "stdout", io.TextIOWrapper(shown := io.BytesIO(), "ascii", write_through=True)
    )
    run("simulate λ.qc --ebn0 1")
    assert shown.getvalue().startswith(rb"\u03bb: sum-product")


def test_a_scheduler_that_does_not_answer_gets_one_line(run):
    dask = pytest.importorskip("dask")
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        (error,) = run(f"simulate code.qc --ebn0 1 --scheduler {address}", 2).splitlines()
    assert address in error


def test_info_describes_the_build(run):
    assert "threads: 3" in run("info --threads 3")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: command"),
        ("simulate code.qc", "--ebn0"),
        ("simulate nothing.alist --ebn0 1", "neither a file nor one of"),
        ("simulate wimax --ebn0 1", "expected wimax:N:RATE"),
        ("simulate wimax:577:1/2 --ebn0 1", "577"),
        ("simulate wimax:576:1/2 --ebn0 1 --lifting 4", "only to a matrix file"),
        ("simulate . --ebn0 1", "directory"),
        ("simulate code.qc --ebn0 1:0.5:3", "START:STOP:STEP"),
        ("simulate code.qc --ebn0 0:1:5", "START:STOP:STEP"),
        ("simulate code.qc --ebn0 1:3", "START:STOP:STEP"),
        ("simulate code.qc --ebn0 0:1:1e-12", "START:STOP:STEP"),
        ("simulate code.qc --ebn0 nan", "finite"),
        ("simulate code.qc --bsc 2", "between 0 and 1"),
        ("simulate code.qc --ebn0 1 --rule minsum", "min-sum"),
        ("simulate code.qc --ebn0 1 --scale 0.8", "scale"),
        ("simulate code.qc --ebn0 1 --frame-errors many", "whole number"),
        ("simulate code.qc --ebn0 1 --threads 0", "at least 1"),
        ("simulate code.qc --ebn0 1 -o llr.npy", "'.csv', '.json'"),
        ("simulate code.qc --ebn0 1 --plot code.qc", "'.png'"),
        ("simulate code.qc --ebn0 1 -o nowhere/a.csv", "cannot write"),
        ("simulate code.qc --ebn0 1 -o a.csv --checkpoint ./a.csv", "named twice"),
        ("simulate code.qc --ebn0 1 --checkpoint llr.npy", "not a sound JSON file"),
        ("encode code.qc missing.npy llr.npy", "missing.npy: No such file"),
        ("encode code.qc code.qc llr.npy", "not a sound .npy file"),
        ("encode code.qc llr.npy messages.npy", "(..., 288)"),
        ("encode code.qc messages.npy messages.npy", "named twice"),
        ("decode code.qc llr.npy code.qc", "'.npy'"),
        ("decode code.qc messages.npy llr.npy", "LLR"),
    ],
)
def test_bad_input_gets_one_line_and_harms_no_file(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (error,) = run(line, status=2).splitlines()
    assert error.startswith("pybp: error: ")
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("module", "words", "package"),
    [
        ("distributed", "--scheduler unused", "distributed"),
        ("matplotlib.backend_bases", "--plot a.png", "matplotlib"),
    ],
)
def test_a_missing_extra_is_named_before_any_work(run, monkeypatch, module, words, package):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {package}" in run(
        f"simulate code.qc --ebn0 99 --max-frames none {words}", 2
    )


def test_an_npy_header_that_claims_gigabytes_is_refused(run):
    Path("huge.npy").write_bytes(b"\x93NUMPY\2\0" + (2**32 - 1).to_bytes(4, "little"))
    assert "header claims" in run("decode code.qc huge.npy out.npy", status=2)


def test_a_changed_npy_file_is_encoded_or_refused(tmp_path):
    np.save(sample := io.BytesIO(), np.eye(4, dtype=np.uint8))
    code = ldpc.Code([[1, 1, 1, 1, 1]])

    # Building the parser of arguments would take most of the time.
    def encode(path):
        code.encode(cli._read_array(path))

    reported = (TypeError, ValueError)
    fuzz(encode, lambda rng: mutate(sample.getvalue(), rng), tmp_path / "input.npy", reported)


def test_the_manuals_commands_run(run):
    text = (ROOT / "docs" / "command-line.md").read_text().replace("\\\n", "")
    lines = [line for line in text.splitlines() if line.startswith("pybp ")]
    assert len(lines) > 5
    for line in lines:
        run(line.removeprefix("pybp "))
