PYTHON ?= python3
VIDEO ?= examples/sample.mp4
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/.base
	$(BIN)/explicitscan scan "$(VIDEO)"

test: .venv/.extras
	$(BIN)/pytest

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
