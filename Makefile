PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install check-install check-container

demo: .venv/installed
	$(BIN)/mwe-client tag examples/english.conllu

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed-dev

check-install:
	PYTHON=$(PYTHON) scripts/check_install.sh

check-container:
	$(PYTHON) scripts/check_container.py

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev,neural]'
	touch .venv/installed $@
