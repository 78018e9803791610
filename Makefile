PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/lower-bounds
SUITE ?= results/suite.toml
COMMIT := $(shell git rev-parse --short HEAD 2>/dev/null)

.PHONY: install demo test lint lower-bounds benchmarks leaderboard results

install: .venv/.installed

demo: install
	$(BIN)/acoubench run quick

test: lint
	$(BIN)/pytest --numprocesses auto

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

# The tests, with the oldest release of each dependency that pyproject.toml admits.
lower-bounds:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/pip install uv
	$(OLDEST)/bin/uv pip install --python $(OLDEST) --resolution lowest-direct \
		--requirements pyproject.toml --extra cad --extra cluster --extra comsol
	$(OLDEST)/bin/uv pip install --python $(OLDEST) --editable '.[test]'
	$(OLDEST)/bin/pytest --numprocesses auto

benchmarks: install
	$(BIN)/pip install --constraint constraints.txt --editable '.[benchmarks]'
	OMP_NUM_THREADS=1 $(BIN)/pytest --capture=no benchmarks

leaderboard: install
	$(BIN)/python tools/write_result_tables.py
	$(BIN)/acoubench leaderboard results --out build

# From a copy of a commit, so that edits during the run do not change the jobs' cache keys.
results: install
	rm -rf build/frozen && mkdir -p build/frozen
	git archive $(COMMIT) src | tar -x -C build/frozen
	PYTHONPATH=build/frozen/src $(BIN)/acoubench run $(SUITE) --out build/run-$(COMMIT) --no-published
	$(BIN)/python tools/publish_results.py build/run-$(COMMIT) $(COMMIT)
	$(MAKE) leaderboard

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[test]'
	touch $@
