#!/usr/bin/env bash
# Runs clang-tidy on csrc, given a build folder. Kernels are read once, for the widest set.
set -euo pipefail

mkdir -p "$1/tidy"
python - "$1" <<'END'
import json, pathlib, sys

build = pathlib.Path(sys.argv[1])
commands = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
(build / "tidy/compile_commands.json").write_text(json.dumps(list(commands.values())))
END
find csrc -name '*.cpp' -print0 | xargs -0 -n 1 -P 2 clang-tidy --quiet -p "$1/tidy"
