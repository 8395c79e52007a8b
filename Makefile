PYTHON ?= python3
PREFIX ?= $(HOME)/.local
EXTRAS ?= semantic
APP := $(PREFIX)/share/memkit
BIN := .venv/bin
# Most modules of the dependencies are never imported, so compiling them would be wasted.
PIP := $(BIN)/python -m pip install --quiet --no-compile --editable
NEVER_IMPORTED := site-packages/(numpy/(.*/)?tests|onnxruntime/(transformers|tools|quantization))/

.PHONY: quickstart install test pytest test-long test-clients lint rules wheel-check wheels bench demo reference

# Install memkit, store a memory in the default store, and find it again.
quickstart: install
	"$(APP)/bin/memkit" add "Memory lives in a git repository" --global \
		--body "Read what agents learned with: git -C ~/.memkit log memory/"
	"$(APP)/bin/memkit" search "where does memory live?"

# Into an environment of its own. `make install EXTRAS=` leaves out search by meaning.
install:
	$(PYTHON) -m venv "$(APP)"
	"$(APP)/bin/python" -m pip install --quiet --no-compile --only-binary numpy,onnxruntime,tokenizers \
		".$(if $(EXTRAS),[$(EXTRAS)])" || { echo "Going without search by meaning."; \
		"$(APP)/bin/python" -m pip install --quiet --no-compile .; }
	@# They would be a fifth of its size, and `venv` brings them back for the next install.
	@"$(APP)/bin/python" -m pip uninstall --quiet --yes pip setuptools 2>/dev/null
	@"$(APP)/bin/python" -m compileall -qq -j0 -x '$(NEVER_IMPORTED)' "$(APP)/lib" || true
	@mkdir -p "$(PREFIX)/bin"
	@test -e "$(PREFIX)/bin/memkit" || ln -sf "$(APP)/bin/memkit" "$(PREFIX)/bin/memkit"
	@echo "Installed $(APP)/bin/memkit; to call it by name, have $(PREFIX)/bin on your PATH."

test: .venv/ready
	@$(MAKE) --no-print-directory --jobs=2 lint pytest

pytest: .venv/ready
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --dist worksteal --quiet $(ARGS)

test-long: .venv/ready
	$(BIN)/pytest --numprocesses auto --quiet -m long

# The real agent clients against a scripted model. It needs Linux, npm, micromamba, tmux and iproute2.
test-clients: .venv/ready
	$(BIN)/python -m tests.clients.install
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet -m clients tests/clients $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# This repository's own rules, on all that was committed since they last changed.
rules: .venv/ready
	$(BIN)/memkit check --team
	$(BIN)/memkit check --diff "$$(git log -1 --format=%H -- .memkit/rule)"

wheel-check: .venv/ready
	PYTHON=$(BIN)/python sh scripts/check_install.sh

# Whether each system has wheels of today's releases. That is not ours to fix, so CI leaves it out.
wheels: .venv/ready
	$(BIN)/python scripts/check_wheels.py

bench: .venv/ready
	$(BIN)/python -m benchmarks.speed $(ARGS)

demo: .venv/ready
	$(BIN)/python -m scripts.demo build/demo

reference: .venv/ready
	$(BIN)/python -m scripts.mcp_tools
	$(BIN)/python -m scripts.reference

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --upgrade pip
	$(PIP) ".[dev,semantic]" || { echo "Going without the semantic extra, whose tests will skip."; \
		$(PIP) ".[dev]"; }
	touch $@
