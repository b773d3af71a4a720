#!/usr/bin/env bash
# Installs the wheel in dist/, then the last commit by its git URL, into a new environment outside
# the checkout. Each must train a network and decode a code, on the extension.
set -euo pipefail

root=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
python -m venv venv

install_and_run() {
  venv/bin/python -m pip install --quiet "$@"
  venv/bin/python -I "$root/tools/both_jobs.py"
}

wheel=$(ls "$root"/dist/*.whl)
[[ $(uname) != Linux || $wheel == *manylinux* ]] || { echo "no manylinux tag: $wheel"; exit 1; }
(($(wc -c < "$wheel") < 10000000)) || { echo "10 MB or more: $wheel"; exit 1; }
contents=$(python -m zipfile --list "$wheel")
for file in pybp/py.typed pybp/cython_ops.pxd /LICENSE /xsimd.txt /pybind11.txt; do
  [[ $contents == *"$file "* ]] || { echo "no $file in $wheel"; exit 1; }
done
install_and_run "$wheel" Cython setuptools
cp "$root"/examples/cython_schedule/{schedule.pyx,compare.py} .
CFLAGS=-O0 venv/bin/cythonize --inplace --quiet schedule.pyx > /dev/null
venv/bin/python compare.py
venv/bin/python -m pip uninstall --quiet --yes pybp

# The wheel has shown that the wider sets compile.
install_and_run "git+file://$root" -Ccmake.define.PYBP_ISAS=baseline
