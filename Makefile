PYTHON ?= python3
BIN := .venv/bin
MWE_DATA ?= ../shared/data

.PHONY: demo test test-bounds lint install check-install check-container check-gpu

demo: .venv/installed
	$(BIN)/mwe-client tag examples/english.conllu

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# Compiled code checks no index, so the tests that reach the kernels run once more with numba's checks on.
test-bounds: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 --dist loadfile tests/crf tests/corpus tests/mwe \
		tests/combined tests/text tests/neural/test_labellings.py tests/neural/test_network.py \
		tests/polish/test_morph_training.py tests/test_stored_answers.py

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

# BESIDE may name a checkout of another commit to compare with.
check-gpu: .venv/installed-dev
	$(BIN)/python -c 'import sys, torch; torch.cuda.is_available() or sys.exit("torch finds no GPU")'
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 tests/neural
	$(BIN)/python benchmarks/neural_speed.py $(MWE_DATA) --device cuda $(if $(BESIDE),--beside $(BESIDE))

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
