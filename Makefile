PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-bounds lint install check-install check-container

demo: .venv/installed
	$(BIN)/mwe-client tag examples/english.conllu

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Compiled code checks no index, so the tests that reach the kernels run once more with numba's checks on.
test-bounds: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 --dist loadfile tests/crf tests/corpus tests/mwe \
		tests/combined tests/polish/test_morph_training.py tests/test_stored_answers.py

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
