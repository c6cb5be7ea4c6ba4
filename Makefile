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
	$(BIN)/harness leaderboard --format markdown > results/LEADERBOARD.md
	for name in aslcb-report multi-answer-paper; do \
	  $(BIN)/harness report $$name --format markdown > results/$$name.md; done

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
