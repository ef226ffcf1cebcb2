# A thin layer over the `probvision` command, which does the same jobs where there is no make.
PYTHON ?= python3
CONSTRAINTS ?= constraints.txt
UV ?= uv
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary -c $(CONSTRAINTS)

# Each of many kernels would compile the library's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help lab report refresh figures test lint bench evaluate pins wheels

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

lab: .venv/installed ## Open the notebooks in JupyterLab
	$(BIN)/probvision lab $(ARGS)

report: .venv/installed ## Run the notebooks and write reports/ (ARGS="05 --set photo=me.jpg")
	$(BIN)/probvision report $(ARGS)

refresh: .venv/installed ## Run the notebooks and store their outputs (ARGS=05 for one)
	$(BIN)/probvision refresh $(ARGS)

figures: .venv/installed ## Copy each notebook's key figure into figures/
	$(BIN)/probvision figures $(ARGS)

test: .venv/installed-dev ## Test the library, notebooks and reports (ARGS go to pytest)
	$(BIN)/probvision test $(ARGS)

lint: .venv/installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-peers ## Measure speed and memory beside other libraries
	$(BIN)/probvision bench $(ARGS)

evaluate: .venv/installed-peers ## Measure accuracy on the public data sets in DATA=folder
	$(BIN)/probvision evaluate "$(DATA)" $(ARGS)

pins: ## Compile constraints.txt with uv (ARGS=--upgrade moves the pins)
	$(UV) pip compile --quiet pyproject.toml --extra dev --extra peers --universal --python-version 3.15 \
		--no-header --no-annotate -o constraints.txt $(ARGS)

wheels: ## Check with uv that the pins have wheels on every platform
	UV="$(UV)" .ci/wheels

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Python 3.15 or newer is needed: try make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e ".[dev]"
	@touch $@ .venv/installed

.venv/installed-peers: .venv/installed-dev
	$(INSTALL) -e ".[peers]"
	@touch $@
