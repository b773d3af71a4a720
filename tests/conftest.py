import hypothesis
import pytest

import pybp
from pybp import _backend, _config

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_sessionstart():
    if _backend.native is None:
        pytest.exit(_backend.load_error, returncode=1)


def pytest_itemcollected(item):
    if hasattr(item, "function") and "fuzz" in item.function.__code__.co_names:
        item.add_marker("fuzz")


@pytest.fixture(params=list(_config.ISAS))
def isa(request):
    """Runs a test on every instruction set of this machine."""
    with pybp.config(isa=request.param):
        yield request.param


@pytest.fixture(params=["native", "reference"])
def backend(request):
    """Runs a test on both back ends."""
    with pybp.config(backend=request.param):
        yield request.param
