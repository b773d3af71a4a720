#!/usr/bin/env bash
# Builds and tests on another Python. Usage: test_python.sh NAME INTERPRETER [requirements]
set -euo pipefail

tools/stage.sh "$1"
"$2" -m venv "build/$1/.venv"
cd "build/$1"
shift 2
.venv/bin/python -m pip install --quiet ".[test]" "$@"
rm -r pybp
cp -r .venv/lib/*/site-packages/pybp .
.venv/bin/python -c "import numpy, scipy; print('NumPy', numpy.__version__, 'SciPy', scipy.__version__)"
.venv/bin/python -m pytest ${TESTS:-}
