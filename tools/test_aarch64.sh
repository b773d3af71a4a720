#!/usr/bin/env bash
# Cross-builds for aarch64 and tests under qemu-user, on Debian. Takes pytest arguments.
set -euo pipefail

root=$PWD/build/aarch64-root
python=$root/usr/bin/emulated-python

# Debian's arm64 Python, unpacked by an apt whose state is all inside the folder.
if [[ ! -e $root/complete ]]; then
  mkdir -p "$root"/apt/{lists,archives}/partial
  touch "$root/apt/status"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$root/apt"
    -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends python3 libpython3-dev libstdc++6
  for package in "$root"/apt/archives/*.deb; do dpkg --extract "$package" "$root"; done
  printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" -0 "$0" "%s" "$@"\n' "$root" "$root/usr/bin/python3" > "$python"
  chmod +x "$python"
  .venv/bin/python -m pip install --quiet --no-warn-conflicts --target "$root/usr/lib/python3/dist-packages" \
    --python-version "$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')" \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --only-binary :all: \
    numpy scipy safetensors tqdm pytest hypothesis pandas pythran==0.19.0
  touch "$root/complete"
fi

tools/stage.sh aarch64
cd build/aarch64
cmake -S . -B build -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DPYBP_WERROR=ON \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR=env \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS="-idirafter $root/usr/include" \
  -DPython_EXECUTABLE="$python" -DPython_INCLUDE_DIR="$(echo "$root"/usr/include/python3.*)" \
  -Dpybind11_DIR="$(pybind11-config --cmakedir)"
cmake --build build -- --quiet
cp build/_native*.so pybp

unset OPENBLAS_CORETYPE
export PYBP_TEST_SLOWDOWN=200
PYTHONPATH=. "$python" tools/both_jobs.py
"$python" -m pytest "$@"
