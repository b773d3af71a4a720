import io
import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from pybp import ldpc
from pybp.ldpc import _batches, codes, curve_files
from pybp.ldpc.curves import COUNTS
from tests.fuzzing import fuzz
from tests.mutations import mutate, mutate_json
from tests.support import ROOT

CODE = codes.wimax(576, "1/2")
DECODER = ldpc.Decoder(CODE, rule="min-sum", precision="int8", max_iter=10)
STORED = ROOT / "tests" / "stored" / "curves-1.json"
# Without iterations, the counts depend on the messages and the noise alone.
STORED_RUN = {
    "decoder": ldpc.Decoder(CODE, max_iter=0),
    "channels": [ldpc.BSC(0.001), ldpc.BEC(0.002)],
    "seed": 7,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture
def first_frames(monkeypatch):
    """The first frame of each batch that is run."""
    firsts, run = [], _batches.run

    def watched(decoder, batch, threads):
        firsts.append(batch.first)
        return run(decoder, batch, threads)

    monkeypatch.setattr(_batches, "run", watched)
    return firsts


def test_a_finished_run_is_not_repeated(path, first_frames):
    curve = ldpc.simulate(DECODER, [1, 2], checkpoint=path)
    first_frames.clear()
    assert ldpc.simulate(DECODER, [1, 2], checkpoint=path) == curve
    assert ldpc.simulate(DECODER, [1, 2], checkpoint=path, frame_errors=5) == curve
    assert not first_frames


def test_asking_for_more_errors_extends_the_run(path, first_frames):
    (short,) = ldpc.simulate(DECODER, 2.5, frame_errors=30, checkpoint=path)
    first_frames.clear()
    longer = ldpc.simulate(DECODER, 2.5, frame_errors=90, checkpoint=path)
    assert first_frames[0] == short.frames
    assert longer[0].seconds > short.seconds
    assert longer == ldpc.simulate(DECODER, 2.5, frame_errors=90)


def test_points_and_decoders_may_be_added(path):
    decoders = [ldpc.Decoder(CODE, max_iter=5), DECODER]
    ldpc.simulate(DECODER, 2, checkpoint=path)
    curves = ldpc.simulate(decoders, [1, 2], checkpoint=path)
    assert curves == ldpc.simulate(decoders, [1, 2]) == ldpc.read_curves(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed=0, not 1"),
        ({"seed": None}, "same seed"),
        ({"ebn0_db": [1, 3]}, "point at AWGN BPSK Eb/N0 2 dB"),
        ({"modulation": "qpsk"}, "point at AWGN BPSK"),
        ({"fading": True}, "point at AWGN BPSK"),
        ({"messages": "zeros"}, "messages='random'"),
        ({"decoder": ldpc.Decoder(CODE, max_iter=6)}, "code or decoder"),
        ({"decoder": ldpc.Decoder(CODE.puncture([0]), max_iter=5)}, "code or decoder"),
    ],
)
def test_other_settings_are_refused_and_the_file_is_left_intact(path, change, message):
    options = {"decoder": ldpc.Decoder(CODE, max_iter=5), "ebn0_db": [1, 2], "checkpoint": path}
    ldpc.simulate(**options)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        ldpc.simulate(**options | change)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "later release"),
        ('"format"', '"thesis"', "lacks"),
        ('"frames": ', '"frames": -', "frames must be at least 0"),
        ('"frame_errors": 20', '"frame_errors": 0', "contradict"),
        ('"k": 288', '"k": 289', r"\(576, 289\)"),
        ('"seconds"', '"second"', "'seconds' is missing"),
        ("\n}\n", "", "line"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_and_left_intact(path, old, new, message):
    path.write_text(text := STORED.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        ldpc.simulate(checkpoint=path, **STORED_RUN)
    assert path.read_text() == text


def test_an_empty_file_starts_a_run(path):
    path.touch()
    assert [ldpc.simulate(DECODER, 1, checkpoint=path)] == ldpc.read_curves(path)


def test_a_path_that_cannot_be_written_is_refused_before_any_work(tmp_path, first_frames):
    with pytest.raises(FileNotFoundError, match="missing"):
        ldpc.simulate(DECODER, 1, checkpoint=tmp_path / "missing" / "run.json")
    assert not first_frames


def test_a_checkpoint_of_version_1_still_resumes(path):
    shutil.copy(STORED, path)
    (stored,) = ldpc.read_curves(path)
    curve = ldpc.simulate(checkpoint=path, frame_errors=30, **STORED_RUN)
    assert [point.frame_errors for point in (*stored, *curve)] == [20, 20, 30, 30]
    assert curve == ldpc.simulate(frame_errors=30, **STORED_RUN)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_resumes_to_the_same_counts(path, stop, status):
    words = "simulate wimax:576:1/2 --rule min-sum --precision int8 --max-iter 10 --ebn0 3.5"
    words += " --frame-errors none --max-frames none --threads 1 --checkpoint"
    with subprocess.Popen(
        [sys.executable, "-m", "pybp", *words.split(), path],
        cwd=ROOT,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while process.poll() is None and not (path.exists() and ldpc.read_curves(path)[0]):
                time.sleep(0.02)
            process.send_signal(stop)
            assert process.wait(60) == status
        finally:
            process.kill()
    ((saved,),) = ldpc.read_curves(path)
    more = {"frame_errors": saved.frame_errors + 3}
    assert ldpc.simulate(DECODER, 3.5, checkpoint=path, **more) == ldpc.simulate(
        DECODER, 3.5, **more
    )


def changed_curves(*paths):
    """Makes files with changes to the entries that the reader looks at."""
    texts = []
    for path in paths:
        stored = json.loads(path.read_bytes())
        for point in stored["curves"][0]["points"]:
            for name in point.keys() - {*COUNTS, "channel", "settings", "seconds", "n", "k"}:
                del point[name]
        texts.append(json.dumps(stored, indent=0).encode())
    words = [
        "awgn",
        "rayleigh",
        "bsc",
        "bec",
        "qpsk",
        "256qam",
        "zeros",
        "p",
        "ebn0_db",
        "esn0_db",
        "modulation",
    ]

    def make(rng):
        if rng.random() < 0.5:
            return mutate(rng.choice(texts), rng)
        return json.dumps(mutate_json(rng.choice(texts), rng, words)).encode()

    return make


def test_a_changed_file_of_curves_is_read_or_refused(path):
    ldpc.simulate(DECODER, [1], max_frames=5).write(path)

    def read_and_use(path):
        for curve in ldpc.read_curves(path):
            assert str(curve)
            for row in curve.rows():
                assert 0 <= row["ber_low"] <= row["ber"] <= row["ber_high"] <= 1
                assert 0 <= row["fer_low"] <= row["fer"] <= row["fer_high"] <= 1

    fuzz(read_and_use, changed_curves(STORED, path), path)


def test_a_changed_checkpoint_is_resumed_or_refused(path, monkeypatch):
    # Saving would put another file in the place of the one that the inputs are written to.
    monkeypatch.setattr(curve_files, "replace_atomically", lambda _: io.BytesIO())

    def resume(path):
        curve = ldpc.simulate(checkpoint=path, max_frames=1, **STORED_RUN)
        assert [point.channel for point in curve] == STORED_RUN["channels"]

    fuzz(resume, changed_curves(STORED), path)
