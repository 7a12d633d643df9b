PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml $(shell find native -type f -not -path 'native/tests/*')
WORKERS ?= 2
MARKS ?= not long
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest \
	--numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

# Otherwise each of the hundreds of commands that the tests start would compile its modules.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-quick test-long lint dist clean

demo: $(VENV)/has-studio+voice
	$(BIN)/jumpseat demo

install: $(VENV)/has-dev

test: $(VENV)/has-dev
	$(PYTEST) -m "$(MARKS)"

# The hub is off and its cache is empty, so a test that needs a model without saying so fails.
test-quick: $(VENV)/has-dev
	HF_HUB_OFFLINE=1 HF_HUB_CACHE=$(VENV)/no-models $(PYTEST) -m "not (long or slow or model)"

# LONG narrows the run, as in: make test-long LONG="-k minilm"
test-long: $(VENV)/has-dev+spark
	$(PYTEST) -m long $(LONG)

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The sdist, this machine's wheel from it, and the wheel for aarch64 Linux.
dist: | $(BIN)/pip
	$(BIN)/pip install --quiet build
	$(BIN)/python -m build
ifeq ($(shell command -v aarch64-linux-gnu-g++),)
	@echo "The wheel for aarch64 is left out: it needs aarch64-linux-gnu-g++." >&2
else
	@echo "Cross-compiling the wheel for aarch64. This takes a minute or two." >&2
	@PYTHONPATH=src $(BIN)/python -c \
		"from jumpseat.studio.validation.wheel import build_wheel; build_wheel('.', 'dist')"
endif
	@ls dist

# Installs the extras that the target joins with +, and builds the engine when it changed.
COMMA := ,
$(VENV)/has-%: $(SOURCES) | $(BIN)/pip
	@echo "Installing Jumpseat in $(VENV), and compiling its engine. This takes a few minutes." >&2
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable ".[$(subst +,$(COMMA),$*)]"
	$(BIN)/python -m compileall -q src
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

clean:
	rm -rf $(VENV) build dist jumpseat-demo
