PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-install test-long generated benchmarks

demo: .venv/installed
	$(BIN)/symscore derive examples/oval.py
	$(BIN)/symscore compile examples/oval.py --p 2 -o build/demo
	$(BIN)/symscore sample examples/oval.py --param 'eta=[0,0,4]' \
	    --param 'A=[[1,0,0],[0,-1,0],[0,0,0]]' --seed 1 -o build/demo/points.csv
	$(BIN)/symscore fit examples/oval.py build/demo/points.csv

test: .venv/installed-dev
	$(BIN)/pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-install:
	PYTHON=$(PYTHON) tests/install.sh

# Thousands of random programs, and then the oracle's grid through numba itself.
test-long: .venv/installed-dev
	SYMSCORE_TEST_PROGRAMS=3000 $(BIN)/pytest tests/compiler/test_random_programs.py
	SYMSCORE_TEST_JIT=1 $(BIN)/pytest -n auto tests/compiler

generated: .venv/installed
	$(BIN)/python -m tests.compiler.golden

benchmarks: .venv/installed-benchmarks
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
