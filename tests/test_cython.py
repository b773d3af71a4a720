"""Code compiled against pybp/cython_ops.pxd gets the results of pybp.ops."""

import re
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pybp import ops
from tests.support import AWKWARD_SIZES, ROOT, run_python

EXAMPLE = ROOT / "examples" / "cython_schedule"
each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """Compiles the probe, the example and the manual's block, and puts them on the path."""
    folder = tmp_path_factory.mktemp("cython")
    for source in (ROOT / "tests" / "cython_probe.pyx", EXAMPLE / "schedule.pyx"):
        shutil.copy(source, folder)
    page = (ROOT / "docs" / "cython.md").read_text("utf-8")
    (folder / "kernels.pyx").write_text("".join(re.findall("```cython\n(.*?)```", page, re.DOTALL)))
    cythonize = "from Cython.Build.Cythonize import main; main(['-i', '*.pyx'])"
    run_python(cythonize, cwd=folder, CFLAGS="-O0", PYTHONPATH=str(ROOT))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield __import__("cython_probe")


def normal(shape, dtype):
    return np.random.default_rng(0).normal(0, 3, shape).astype(dtype)


@each_dtype
def test_the_sigmoid_kernels_match_ops(probe, isa, dtype):
    for size in AWKWARD_SIZES:
        x, grad, out = normal((3, size), dtype)
        probe.forward(x, out)
        np.testing.assert_array_equal(out, ops.sigmoid(x))
        expected = ops.sigmoid_backward(out, grad)
        probe.backward(out, grad, out)
        np.testing.assert_array_equal(out, expected)


@each_dtype
@pytest.mark.parametrize(
    ("rule", "name", "correction"),
    [
        *[(rule, rule, {}) for rule in ("sum-product", "tanh", "gallager-phi", "min-sum")],
        ("min-sum", "normalized-min-sum", {"scale": 0.75}),
        ("min-sum", "offset-min-sum", {"offset": 0.25}),
    ],
)
def test_check_node_in_place_matches_ops(probe, isa, dtype, rule, name, correction):
    for shape in [(1, 2), (17, 3), (33, 7), (65, 20)]:
        messages = normal(shape, dtype)
        expected = ops.check_node(messages, name, **correction)
        assert probe.update(messages, *shape, probe.RULES[rule], **correction) == probe.OK
        np.testing.assert_array_equal(messages, expected)


def test_check_node_reports_a_nan(probe):
    messages = np.array([[1, np.nan, 2]])
    assert probe.update(messages, 1, 3, probe.RULES["min-sum"]) == probe.NAN_INPUT


@pytest.mark.parametrize(
    "arguments",
    [
        (-1, 3, 0),
        (1, -1, 0),
        (1, ops.MAX_DEGREE + 1, 0),
        (1, 3, -1),
        (1, 3, 4),
        (1, 3, 0, 0.5),
        (1, 3, 3, 0.0),
        (1, 3, 3, np.nan),
        (1, 3, 3, 1.0, -1.0),
    ],
)
def test_check_node_refuses_a_bad_argument_and_writes_nothing(probe, arguments):
    messages = np.array([[1.0, -2, 3]])
    assert probe.update(messages, *arguments) == probe.BAD_ARGUMENT
    assert messages.tolist() == [[1, -2, 3]]


def test_threads_may_call_check_node_at_once(probe):
    batches = normal((16, 2000, 6), np.float32)
    expected = ops.check_node(batches, "tanh")
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda b: probe.update(b, *b.shape, probe.RULES["tanh"]), batches)
    assert set(statuses) == {probe.OK}
    np.testing.assert_array_equal(batches, expected)


def test_the_example_schedule_matches_the_layered_decoder(probe, capsys):
    runpy.run_path(str(EXAMPLE / "compare.py"))
    assert "the posteriors match" in capsys.readouterr().out


def test_the_manuals_block_runs(probe):
    kernels = __import__("kernels")
    x, messages = np.zeros(3, np.float32), np.array([[2.0, -1, 3]])
    kernels.squash(x)
    kernels.update(messages)
    assert (x.tolist(), messages.tolist()) == ([0.5] * 3, [[-0.8, 1.6, -0.8]])
