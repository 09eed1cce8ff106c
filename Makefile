PYTHON ?= python3
PROFILE ?= deep
CONSOLE ?= false
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --quiet --no-deps
INTERFACES := $(wildcard msg/*.msg srv/*.srv action/*.action)

.PHONY: demo test lint benchmark install lock clean

demo: install
	$(BIN)/python examples/demo.py --profile $(PROFILE) $(if $(filter true,$(CONSOLE)),--console)

test: install
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: install
	$(BIN)/python benchmarks/live.py

install: $(VENV)/.installed

$(VENV)/.locked: requirements.lock
	@$(PYTHON) -c 'import ensurepip' || { echo "Python's venv module is missing: sudo apt install python3-venv python3-dev"; exit 1; }
	$(PYTHON) -m venv --clear $(VENV)
	touch $(VENV)/COLCON_IGNORE
	@echo "Installing the locked dependencies into $(VENV)"
	$(PIP) --requirement requirements.lock
	touch $@

$(VENV)/.installed: $(VENV)/.locked $(INTERFACES) CMakeLists.txt package.xml pyproject.toml setup.py
	@echo "Building the ROS interfaces, which takes a few minutes"
	TASK_ATTENTION_BUILD=$(abspath $(VENV))/interfaces $(PIP) --no-build-isolation --editable .
	touch $@

# Needs uv, and Python 3.11 or later. One lock serves every supported Python.
lock:
	$(PYTHON) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' \
	  | uv pip compile --quiet --universal --python-version 3.10 --extra dev --no-header --no-annotate \
	    --output-file requirements.lock pyproject.toml -

clean:
	rm -rf $(VENV) build dist demo_output *.egg-info
