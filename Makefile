PYTHON ?= python3
BIN := .venv/bin
KERNEL := $(wildcard csrc/* firmware_bridge/*/*) pyproject.toml setup.py

.PHONY: demo bytecode test test-platforms lint clean

demo: .venv/train
	$(BIN)/edgegas demo

# Many tests wait for a port or a browser, so a third worker keeps two cores busy.
test: bytecode
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal -m "not platforms"

test-platforms: bytecode
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal -m platforms

# The tests start edgegas hundreds of times, and Python may have been told to cache nothing.
bytecode: .venv/dev
	$(BIN)/python -m compileall -q edgegas

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build dist *.egg-info edgegas/_kernel*

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Each is a stamp, named for the extra that it installs.
.venv/train .venv/dev: $(KERNEL) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$(@F)]"
	touch $@
