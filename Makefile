# Every target sets up .venv first. docs/development.md describes them.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
PY := .venv/bin/python
PIP := $(PY) -m pip --disable-pip-version-check --quiet

# The editable install and the wheel share one build folder, and so one compilation.
WERROR ?= OFF
BUILD_SETTINGS := -Cbuild-dir=build/release -Ccmake.define.PYBP_WERROR=$(WERROR) \
                  -Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON
INSTALL := $(PIP) install --no-build-isolation $(BUILD_SETTINGS) --editable
CXX_FILES := $(shell find csrc -name '*.cpp' -o -name '*.hpp')

.PHONY: build demo test lint format wheel clean check-installs

build: .venv/built

demo: .venv/built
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
	$(PY) -m build --quiet --no-isolation --sdist
	$(PY) -m build --quiet --no-isolation --wheel --outdir build/wheel $(BUILD_SETTINGS)
	if [ "$$(uname)" = Linux ]; then auditwheel repair --wheel-dir dist build/wheel/*.whl; \
	else cp build/wheel/*.whl dist; fi

check-installs: wheel
	tools/check_installs.sh

clean:
	rm -rf .venv build dist

# The build's tools live in .venv: in a new isolated environment every build would start afresh.
.venv/tools: pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) install "pip>=23.1" build cmake ninja
	$(PY) -c "import build; print(*build.ProjectBuilder('.').build_system_requires, sep='\n')" > $@.txt
	$(PIP) install --requirement $@.txt
	@touch $@

.venv/built: .venv/tools CMakeLists.txt $(CXX_FILES)
	@echo "Compiling pybp; the first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/extra-%: .venv/tools | .venv/built
	$(INSTALL) ".[$*]"
	@touch $@
