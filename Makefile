# Each target sets up what it needs, in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint jobs reference wheel-check spark

demo: $(VENV)/.has-sqlssj
	$(BIN)/sqlssj join examples/people.csv --on name --id id --tokens qgram:3 --threshold 0.5 --show-text

test: $(VENV)/.has-dev
	$(BIN)/pytest -n auto --dist loadgroup

lint: $(VENV)/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/assemble_jobs.py --check
	$(BIN)/python scripts/write_reference.py --check

# Assembles the whole jobs in queries/*/ from their step files.
jobs: $(VENV)/.has-sqlssj
	$(BIN)/python scripts/assemble_jobs.py

reference: $(VENV)/.has-sqlssj
	$(BIN)/python scripts/write_reference.py

# Installs a wheel, and the last commit by its git URL, and runs each from another folder.
wheel-check: $(VENV)/.has-dev
	$(BIN)/python scripts/check_installs.py

# With this extra, `make test` also runs the Spark tests. They need Java 17.
spark: $(VENV)/.has-spark

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-sqlssj: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.has-dev $(VENV)/.has-spark: $(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[$*]"
	touch $@ $(VENV)/.has-sqlssj
