"""Fails if x86 code that a narrow processor runs holds an instruction that it lacks.

An inline function that several instruction sets compile is linked once, and the linker may keep a
wide copy. Takes a build folder, and needs GNU binutils.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SETS = ("baseline", "avx2", "avx512")

# The runtime calls these only after it has asked the processor.
ENTRY_POINT = "_ZN4pybp12kernel_tableI"

PREFIXES = r"(?:(?:2e|3e|6[4-7]|f[23]) )*(?:4. )?"
# EVEX encoding, or a mask register.
AVX512 = re.compile(rf"{PREFIXES}62 |.*%k[0-7]")
# VEX encoding, the three-byte opcodes of SSSE3 and SSE4, or one of the other additions to SSE2.
ADDITIONS = r"lzcnt|popcnt|lddqu|movddup|movs[hl]dup|(?:hadd|hsub|addsub)p"
PAST_SSE2 = re.compile(rf"{PREFIXES}(?:c[45]|0f 3[8a]) |.*\t(?:{ADDITIONS})")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def wide_functions(binary: Path) -> dict[str, int]:
    """For each function that needs more than the baseline, the index of the set that it needs."""
    needs: dict[str, int] = {}
    function = ""
    for line in output_of("objdump", "--disassemble", "--insn-width=16", binary).splitlines():
        if line.endswith(">:"):
            function = line[line.index("<") + 1 : -2]
        elif instruction := line.partition(":\t")[2]:
            if AVX512.match(instruction):
                needs[function] = 2
            elif PAST_SSE2.match(instruction):
                needs.setdefault(function, 1)
    return needs


def leaks(library: Path, objects: dict[str, list[Path]]) -> Iterator[str]:
    """What is wrong with an unstripped library, given the objects of each instruction set."""
    linked = wide_functions(library)
    for name, paths in objects.items():
        level = SETS.index(name)
        for path in paths:
            if level > 0 and ".init_array" in output_of("objdump", "--section-headers", path):
                yield f"{path.name} ({name}) has an initializer, which runs on every processor"
            if name == SETS[-1]:
                continue
            shared = output_of("nm", "--extern-only", "--just-symbols", path).split()
            used = {symbol: linked[symbol] for symbol in shared if symbol in linked}
            for symbol, needs in (wide_functions(path) | used).items():
                if needs > level and not symbol.startswith(ENTRY_POINT):
                    yield f"{path.name} ({name}) uses {symbol}, which needs {SETS[needs]}"


def main(build: Path) -> None:
    objects = {name: list(build.glob(f"CMakeFiles/kernels_{name}.dir/**/*.o")) for name in SETS}
    objects["baseline"] += build.glob("CMakeFiles/_native.dir/**/*.o")
    (library,) = build.glob("_native*.so")
    if sum(needs == 2 for needs in wide_functions(library).values()) < 2:
        sys.exit(f"{library} is stripped, or has no AVX-512 kernels")
    if found := list(leaks(library, objects)):
        sys.exit("\n".join(found))
    print(f"No wide instruction has leaked, in {sum(map(len, objects.values()))} objects.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
