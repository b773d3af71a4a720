#!/usr/bin/env bash
# Runs tests on a build with sanitizers. Usage: test_sanitized.sh address|thread [pytest arguments]
set -euo pipefail

kind=$1
shift
case $kind in
  address) sanitizers=address,undefined,float-cast-overflow runtime=libasan.so ;;
  thread) sanitizers=thread runtime=libtsan.so ;;
esac
# AddressSanitizer cannot see AVX-512's masked stores, and the baseline is slow.
isa=$(.venv/bin/python -c "from pybp._config import ISAS; print('avx2' if 'avx2' in ISAS else 'baseline')")
packages=$(.venv/bin/python -c "import sysconfig; print(sysconfig.get_path('platlib'))")

tools/stage.sh "$kind"
cd "build/$kind"
# This environment sees the packages of .venv, but not its editable pybp.
../../.venv/bin/python -m venv --without-pip .venv
echo "$packages" > "$(echo .venv/lib/*/site-packages)/borrowed.pth"
.venv/bin/python -m pip install --quiet --no-deps --no-build-isolation --ignore-installed . \
  -Cbuild-dir=build -Cinstall.strip=false -Ccmake.build-type=Sanitized \
  -Ccmake.define.PYBP_ISAS="${ISAS:-$isa}" -Ccmake.define.PYBP_SANITIZE="$sanitizers"
rm -r pybp
cp -r .venv/lib/*/site-packages/pybp .

# These take minutes with a sanitizer, and run the kernels on more data but in no new way.
long=(tests/test_{docs,examples,import_order}.py tests/*/test_{*learning,published_curves,*quality}.py)

# Python is not built with the sanitizer, whose runtime must come first and find C++ exceptions.
PYBP_TEST_SLOWDOWN=50 \
  LD_PRELOAD="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
  UBSAN_OPTIONS=print_stacktrace=1 \
  TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1:die_after_fork=0:ignore_noninstrumented_modules=1 \
  .venv/bin/python -m pytest --capture=sys "${long[@]/#/--ignore=}" "$@"
