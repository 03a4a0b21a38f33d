PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

# Without uv on PATH, pip installs this version into .tools.
UV_VERSION := 0.14.1
UV_DIRECTORY := .tools/uv-$(UV_VERSION)
UV_BOOTSTRAP := $(if $(shell command -v uv),,$(UV_DIRECTORY)/bin/uv)
# Like pip, uv then trusts the system's certificate store, which a TLS proxy requires.
UV := UV_SYSTEM_CERTS=true $(or $(UV_BOOTSTRAP),uv)
SYNC := $(UV) sync --locked --python $(PYTHON)

.PHONY: run test lint lock test-ui test-core test-server

run: .venv/app-installed
	$(BIN)/python app.py

# The tests start dozens of processes, each of which would otherwise compile all that it imports.
test: export PYTHONDONTWRITEBYTECODE :=
test: .venv/tools-installed .venv/node_modules/axe-core
	$(MAKE) -j3 test-ui test-core lint test-server

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make lock LOCK_FLAGS=--upgrade` moves every package to its latest allowed release.
lock: | $(UV_BOOTSTRAP)
	$(UV) lock --python $(PYTHON) $(LOCK_FLAGS)
	$(UV) export --locked --python $(PYTHON) --quiet --no-hashes --no-emit-project --no-annotate \
		--no-header --output-file requirements.txt

# The first two jobs take about as long as each other. SERVER_TESTS start their own servers, and
# run once lint has ended.
SERVER_TESTS := $(patsubst %,tests/ui/test_%.py,proxy public scheduling)

test-ui:
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/ui $(addprefix --ignore=,$(SERVER_TESTS))

test-core:
	OMP_NUM_THREADS=1 $(BIN)/pytest --ignore tests/ui

test-server:
	OMP_NUM_THREADS=1 $(BIN)/pytest $(SERVER_TESTS)

$(UV_DIRECTORY)/bin/uv:
	$(PYTHON) -m pip install --quiet --target $(UV_DIRECTORY) uv==$(UV_VERSION)

# --inexact keeps the dev tools, if they are installed.
.venv/app-installed: uv.lock pyproject.toml | $(UV_BOOTSTRAP)
	$(SYNC) --inexact --compile-bytecode
	touch $@

.venv/tools-installed: uv.lock pyproject.toml | $(UV_BOOTSTRAP)
	$(SYNC) --extra dev
	touch .venv/app-installed $@

.venv/node_modules/axe-core: | .venv/tools-installed
	npm install --prefix .venv --no-audit --no-fund axe-core@4.14.2
