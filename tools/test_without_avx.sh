#!/usr/bin/env bash
# Runs the usual build under qemu-user as older x86 processors. Takes pytest arguments.
set -euo pipefail

# Makes .venv/bin/python-CPU, which is also what its subprocesses start, and runs both jobs on it.
emulate() {
  local python=$PWD/.venv/bin/python-$1
  printf '#!/bin/sh\nexec qemu-x86_64 -cpu %s,check=off -0 "$0" "%s" "$@"\n' "$1" "$PWD/.venv/bin/python" > "$python"
  chmod +x "$python"
  "$python" tools/both_jobs.py | tee /dev/fd/2 | grep "(available: $2)" > /dev/null
}

# A forced choice of OpenBLAS's kernels would be the host's.
unset OPENBLAS_CORETYPE
export PYBP_TEST_SLOWDOWN=200
emulate Haswell "baseline, avx2"
emulate Nehalem baseline
.venv/bin/python-Nehalem -m pytest "$@"
