"""How the benchmarks judge and report. Nothing here depends on a timing."""

from contextlib import contextmanager

import pytest

from benchmarks import report
from benchmarks.comparison import Outcome
from benchmarks.harness import Job, Row, measure


def outcome(peers, missing=()):
    return Outcome(Row("T1", "work", "rows/s", None, target=2), 10.0, peers, list(missing), "")


@pytest.mark.parametrize(
    ("peers", "missing", "verdict"),
    [
        ({"slow": 1, "fast": 5}, [], "met"),
        ({"slow": 1, "fast": 5.01}, [], "MISS"),
        ({"slow": 1}, ["fast"], "unjudged"),
        ({"fast": 6}, ["slow"], "MISS"),
        ({}, ["fast"], "unjudged"),
    ],
)
def test_a_row_is_met_only_against_all_its_peers(peers, missing, verdict):
    assert outcome(peers, missing).verdict == verdict


def test_every_call_of_a_job_runs_in_its_context():
    entered, seen = [], set()

    @contextmanager
    def context():
        entered.append(True)
        yield
        entered.pop()

    measure({"job": Job(lambda: seen.add(len(entered)), 1, context)}, 2, 1e-4)
    assert seen == {1}


def test_a_new_report_replaces_the_figures_and_keeps_the_prose(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "images").mkdir()
    page = tmp_path / "performance.md"
    page.write_text("Before.\n<!-- rows: start -->\n<!-- rows: end -->\nAfter.\n")
    for speed in (4, 8):
        report.write([outcome({"peer": speed})], "", "", tmp_path)
    text = page.read_text("utf-8")
    assert text.index("Before.") < text.index("| 1.25× | 2× | **MISS** |") < text.index("After.")
    assert "2.50×" not in text
    assert (tmp_path / "images/performance.png").exists()
