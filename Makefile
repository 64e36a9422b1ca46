PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs coverage bench

demo: .venv/.has-core
	$(BIN)/paystreak demo

test: .venv/.has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

coverage: .venv/.has-test
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest --numprocesses auto --dist loadgroup --cov paystreak

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.has-docs
	$(BIN)/mkdocs build --strict

bench: .venv/.has-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
