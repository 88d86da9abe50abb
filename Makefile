PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/has-base
	$(BIN)/naivete demo

test: $(VENV)/has-test
	$(BIN)/pytest

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/has-benchmark
	$(BIN)/python benchmarks/performance.py

$(VENV)/has-base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/has-%: $(VENV)/has-base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
