"""The check for leaked instructions notices each way in which they leak."""

import platform
import subprocess

import pytest

from tools.wide_instructions import leaks

pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="needs x86-64 Linux"
)

MARCH = {"baseline": "x86-64", "avx2": "x86-64-v3", "avx512": "x86-64-v4"}
SOURCE = """
__attribute__((noinline)) inline float shared(unsigned long x) { return x; }
float NAME(unsigned long x) { return shared(x); }
"""


def leaks_of(folder, link_order, source=SOURCE, march=MARCH):
    objects = {name: [folder / f"{name}.o"] for name in link_order}
    for name, (path,) in objects.items():
        flags = ["-O1", "-fPIC", f"-march={march[name]}", f"-DNAME={name}"]
        command = ["c++", *flags, "-c", "-x", "c++", "-", "-o", path]
        subprocess.run(command, input=source, text=True, check=True)
    library = folder / "library.so"
    subprocess.run(["c++", "-shared", "-o", library, *(p for (p,) in objects.values())], check=True)
    return list(leaks(library, objects))


def test_narrowest_first_leaks_nothing(tmp_path):
    assert leaks_of(tmp_path, ["baseline", "avx2", "avx512"]) == []


@pytest.mark.parametrize(
    ("wide", "narrow"), [("avx2", "baseline"), ("avx512", "baseline"), ("avx512", "avx2")]
)
def test_a_wide_copy_of_a_shared_function_is_noticed(tmp_path, wide, narrow):
    assert leaks_of(tmp_path, [wide, narrow]) == [
        f"{narrow}.o ({narrow}) uses _Z6sharedm, which needs {wide}"
    ]


def test_a_wrong_compiler_flag_is_noticed(tmp_path):
    assert leaks_of(tmp_path, ["baseline"], march={"baseline": "x86-64-v3"})


def test_an_initializer_in_wide_code_is_noticed(tmp_path):
    (leak,) = leaks_of(tmp_path, ["avx2"], source="float f(); float x = f();")
    assert "initializer" in leak
