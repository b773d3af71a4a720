"""Progress bars in notebooks. A stand-in for IPython makes tqdm choose as it does there."""

import pytest

from pybp import _progress, nn
from tests.support import run_python

NOTEBOOK = """
import sys, types
kernel = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules |= {"ipykernel": types.ModuleType("ipykernel"), "ipywidgets": None}
sys.modules["ipykernel.zmqshell"] = types.ModuleType("zmqshell")
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: kernel)
from pybp import nn
net = nn.MLP([1, 1])
"""


def test_a_short_job_in_a_notebook_makes_no_bar():
    job = "pybp._progress._DELAY_SECONDS = 1000; net.fit([[0]], [0])"
    process = run_python(f"{NOTEBOOK}import pybp; {job}; assert 'tqdm' not in sys.modules")
    assert not process.stderr


def test_a_notebook_without_widgets_gets_text_and_no_warning():
    shown = run_python(NOTEBOOK + "net.fit([[0]], [0], epochs=3, progress=True)").stderr
    assert "3/3" in shown
    assert "Warning" not in shown


def test_a_late_bar_counts_the_time_from_the_start(monkeypatch, capsys):
    monkeypatch.setattr(_progress, "_someone_is_watching", lambda: True)
    with _progress.Progress(None, 2, "step") as bar:
        bar._start -= 3600
        bar.update(1)
    assert "1/2 [1:00:0" in capsys.readouterr().err


def test_a_bar_ends_full_after_an_early_stop_but_not_after_an_error(capsys):
    def fit(callback):
        nn.MLP([1, 1]).fit([[0]], [0], epochs=9, callback=callback, progress=True)

    fit(lambda history: history.epochs == 2)
    assert "2/2" in capsys.readouterr().err.split("\r")[-1]
    with pytest.raises(ZeroDivisionError):
        fit(lambda history: 1 / (2 - history.epochs))
    assert "2/9" in capsys.readouterr().err.split("\r")[-1]
