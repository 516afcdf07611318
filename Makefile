PYTHON ?= python3
# PyTorch's CPU build is a tenth of the size. For a GPU, name its index here, or none for PyPI's.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: book pdf lab test lint mutations

book: .venv/ready
	$(BIN)/recdiff build

pdf: .venv/ready
	$(BIN)/recdiff build --pdf

# The settings make JupyterLab open a chapter's script as a notebook.
lab: .venv/lab
	$(BIN)/jupyter-lab --LabApp.app_settings_dir="$(CURDIR)/book/_lab" --LabApp.default_url=/lab/tree/notebooks $(LAB_FLAGS)

test: .venv/ready
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

mutations: .venv/ready
	$(BIN)/python tests/mutations.py

.venv/lab: .venv/ready
	@echo "Installing JupyterLab"
	@$(INSTALL) --editable '.[lab]'
	touch $@

.venv/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; v = sys.version_info[:2]; (3, 11) <= v <= (3, 14) or sys.exit(\
	  "recdiff needs Python 3.11 to 3.14, not %d.%d: try make PYTHON=python3.11" % v)'
	$(PYTHON) -m venv --clear .venv
	@if [ -n "$(TORCH_INDEX)" ] && echo "Installing torch from $(TORCH_INDEX)" && \
	  $(INSTALL) --no-deps --retries 0 --index-url $(TORCH_INDEX) torch 2>/dev/null; then :; \
	else echo "Installing PyPI's torch instead. On Linux that is a CUDA build of several GB."; fi
	@echo "Installing recdiff and the other packages that it needs"
	@$(INSTALL) --editable '.[dev]'
	touch $@
