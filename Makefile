PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 3
BIN := $(VENV)/bin

# For example `make test KUBERNETES=1.30`.
ifdef KUBERNETES
export PODBERTH_KUBERNETES_VERSION := $(KUBERNETES)
endif

.PHONY: demo test lint bench differential

demo: $(VENV)/.installed
	$(BIN)/podberth demo $(ARGS)

test: lint
	$(BIN)/pytest -n $(WORKERS) $(ARGS)

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

differential: $(VENV)/.installed
	PODBERTH_VERDICTS=$(or $(VERDICTS),50000) $(BIN)/pytest -q -s tests/scheduling/test_against_scheduler.py

bench: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev,bench]'
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "podberth needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@
