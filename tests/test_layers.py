"""Imports and includes run one way."""

import ast
import re

import pytest

from tests.support import ROOT

# A part may import parts of a lower rank only. The private helpers at the top of the package, which
# are not listed, may also import each other.
RANKS = {"_native": 0, "_reference": 2, "_backend": 3, "_config": 4, "cython_ops": 5}
RANKS |= {"nn": 5, "ldpc": 5, "ops": 5, "sklearn": 6, "learned": 6, "_arguments": 6}
RANKS |= {"cli": 7, "__main__": 8}
HELPER = 1

MAY_INCLUDE = {
    "bindings": {"bindings", "runtime", "core", "pybind11"},
    "runtime": {"runtime", "core"},
    "core": {"core"},
    "kernels": {"kernels", "core"},
}
SIMD_HEADERS = {"kernels/simd.hpp", "kernels/simd_neon.hpp"}


def imported_parts(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("pybp."))


def wrong_imports(path, source):
    part = path.removesuffix(".py").split("/")[0]
    assert part in RANKS or part.startswith("_"), f"give {part} a rank"
    rank = RANKS.get(part, HELPER)
    return [
        other
        for other in imported_parts(source)
        if other != part and RANKS.get(other, 0) >= rank and part != "__init__"
    ]


def wrong_includes(path, source):
    layer = path.split("/")[0]
    other_half = {"kernels/nn": "kernels/ldpc/", "kernels/ldpc": "kernels/nn/"}.get(
        "/".join(path.split("/")[:2])
    )
    allowed = MAY_INCLUDE[layer] | ({"xsimd"} if path in SIMD_HEADERS else set())
    wrong = [
        header
        for header in re.findall(r'#include (?:"|<(?=xsimd|pybind11))([^">]+)', source)
        if header.split("/")[0] not in allowed or (other_half and header.startswith(other_half))
    ]
    if layer == "kernels" and path not in SIMD_HEADERS:
        wrong += re.findall(r"xsimd::\w+|\b_mm\d*_\w+", source)
    return wrong


def faults(folder, pattern, find):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob(pattern)}
    assert files
    found = {name: find(name, path.read_text(encoding="utf-8")) for name, path in files.items()}
    return {name: wrong for name, wrong in found.items() if wrong}


def test_python_imports_run_one_way():
    assert faults(ROOT / "pybp", "*.py", wrong_imports) == {}


@pytest.mark.parametrize("folder", ["pybp", "benchmarks", "examples", "tools"])
def test_only_tests_import_tests(folder):
    def find(_, source):
        return re.findall(r"^\s*(?:from|import) tests\b.*", source, re.MULTILINE)

    assert faults(ROOT / folder, "*.py", find) == {}


def test_cpp_includes_run_one_way():
    assert faults(ROOT / "csrc", "*.?pp", wrong_includes) == {}


@pytest.mark.parametrize(
    ("find", "path", "source"),
    [
        (wrong_imports, "nn/network.py", "from pybp import ldpc"),
        (wrong_imports, "ldpc/code.py", "def f():\n    import pybp.learned"),
        (wrong_imports, "_reference/ops.py", "from pybp._backend import kernels"),
        (wrong_imports, "_checks.py", "from pybp.nn.layers import Dense"),
        (wrong_includes, "kernels/ops.cpp", '#include "runtime/team.hpp"'),
        (wrong_includes, "kernels/ldpc/lanes.hpp", '#include "kernels/nn/sigmoid.hpp"'),
        (wrong_includes, "kernels/ops.cpp", "x = _mm512_setzero_ps();"),
        (wrong_includes, "runtime/team.cpp", "#include <pybind11/pybind11.h>"),
    ],
)
def test_a_wrong_direction_is_noticed(find, path, source):
    assert find(path, source)
