PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint leaderboard

demo: $(READY)
	$(BIN)/harness run --approach label_tree --dataset demo --results results/demo
	$(BIN)/harness run --approach qa_multianswer --recipe demo --dataset demo --results results/demo
	$(BIN)/harness leaderboard --results results/demo

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

leaderboard: $(READY)
	$(BIN)/python benchmarks/publish.py

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
