# Every target sets up .venv first. docs/development.md describes them.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
PY := .venv/bin/python
PIP := $(PY) -m pip --disable-pip-version-check --quiet

# The editable install and the wheel share one build folder, and so one compilation.
WERROR ?= OFF
BUILD_SETTINGS := -Cbuild-dir=build/release -Ccmake.define.PYBP_WERROR=$(WERROR) \
                  -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
# pythran, of which only headers are used, asks for an older setuptools than the tests need.
BUILD := $(PY) -m build --quiet --no-isolation --skip-dependency-check
INSTALL := $(PIP) install --no-warn-conflicts --no-build-isolation $(BUILD_SETTINGS) --editable
CXX_FILES := $(shell find csrc -name '*.cpp' -o -name '*.hpp')

OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.13
FUZZ_INPUTS ?= 1000000
KERNEL_TESTS = tests/test_ops.py $(wildcard tests/*/test_*equivalence.py) \
               tests/nn/sequences/test_gradients.py tests/ldpc/test_channels.py \
               tests/ldpc/test_encoder.py tests/learned/test_gradients.py \
               tests/learned/test_weighted_decoding.py
THREAD_TESTS = -k "thread or ctrl_c or fork"

SLOW_CHECKS := check-slow check-threads check-without-avx check-aarch64 check-oldest check-newest \
               check-fuzz
.PHONY: build demo test lint format wheel clean check-installs check-instructions check-memory \
        check-all $(SLOW_CHECKS)

build: .venv/built

demo: .venv/built .venv/extra-plot
	$(PY) -m examples.demo

test: .venv/built .venv/extra-test
	$(PY) -m pytest $(TESTS)

lint: .venv/built .venv/extra-test .venv/extra-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	@.venv/bin/clang-format --dry-run --Werror $(CXX_FILES)
	tools/tidy.sh build/release

format: .venv/extra-lint
	.venv/bin/ruff check --fix-only .
	.venv/bin/ruff format .
	@.venv/bin/clang-format -i $(CXX_FILES)

wheel: .venv/extra-wheel
	rm -rf dist build/wheel
	$(BUILD) --sdist
	$(BUILD) --wheel --outdir build/wheel $(BUILD_SETTINGS)
	if [ "$$(uname)" = Linux ]; then auditwheel repair --wheel-dir dist build/wheel/*.whl; \
	else cp build/wheel/*.whl dist; fi

check-installs: wheel
	tools/check_installs.sh

check-instructions: .venv/built
	if [ "$$(uname -sm)" = "Linux x86_64" ]; then $(PY) tools/wide_instructions.py build/release; fi

check-memory: .venv/built .venv/extra-test
	tools/test_sanitized.sh address $(TESTS)

check-all: $(SLOW_CHECKS)

check-slow: .venv/built .venv/extra-test
	$(PY) -m pytest -m slow $(TESTS)

check-threads: .venv/built .venv/extra-test
	tools/test_sanitized.sh thread $(or $(TESTS),$(THREAD_TESTS))

check-without-avx: .venv/built .venv/extra-test
	tools/test_without_avx.sh $(or $(TESTS),$(KERNEL_TESTS))

check-aarch64: .venv/tools
	tools/test_aarch64.sh $(or $(TESTS),$(KERNEL_TESTS))

check-oldest: .venv/tools
	tools/test_python.sh oldest $(OLDEST_PYTHON) \
	  "numpy==1.26.*" "scipy==1.13.*" "safetensors==0.5.*" "tqdm==4.66.*" \
	  "matplotlib==3.8.*" "onnx==1.16.*"

check-newest: .venv/tools
	tools/test_python.sh newest $(NEWEST_PYTHON)

check-fuzz: .venv/built .venv/extra-test
	PYBP_FUZZ_INPUTS=$(FUZZ_INPUTS) $(PY) -m pytest -m fuzz -v -s $(TESTS)

clean:
	rm -rf .venv build dist

# The build's tools live in .venv: in a new isolated environment every build would start afresh.
.venv/tools: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) install "pip>=23.1" build cmake ninja
	$(PY) -c "import build; print(*build.ProjectBuilder('.').build_system_requires, sep='\n')" > $@.txt
	$(PIP) install --no-warn-conflicts --requirement $@.txt
	@touch $@

.venv/built: .venv/tools CMakeLists.txt $(CXX_FILES)
	@echo "Compiling pybp; the first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/extra-%: .venv/tools | .venv/built
	$(INSTALL) ".[$*]"
	@touch $@
