PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: run test bench

run: .venv/installed
	$(BIN)/snakemake --cores 1 --resources gpu=1

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

bench: .venv/installed .venv-peers/installed
	$(BIN)/pip install --quiet ctranslate2==4.9.6
	$(BIN)/python benchmarks/bench.py --data $(DATA) --eole .venv-peers/bin/python $(CASES)

# The peer gets an environment of its own, with our version of torch.
.venv-peers/installed: | .venv/installed
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install eole==0.6.4 $$($(BIN)/pip list --format=freeze | grep '^torch==')
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev,huggingface,tensorboard]'
	touch $@
