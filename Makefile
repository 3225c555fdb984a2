PYTHON ?= python3
VIDEO ?= examples/sample.mp4
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/.base
	$(BIN)/explicitscan scan "$(VIDEO)"

test: .venv/.extras
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src

docs: .venv/.extras
	$(BIN)/zensical build --strict

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.extras: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[decord,slowfast,ray,docs,dev]'
	touch $@ .venv/.base
