PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
INSTALLED_DEV := .venv/installed-dev
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8
# Temporary files in memory, where Linux offers that: fsync is then free.
IN_MEMORY := $(addprefix TMPDIR=,$(wildcard /dev/shm))

# The tests start hundreds of Python processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint bench

# make demo FILES="refs.bib pdfs/" PORT=8080
demo: $(INSTALLED)
	$(BIN)/python manage.py demo $(FILES) $(if $(PORT),--port $(PORT))

test: $(INSTALLED)
	$(IN_MEMORY) $(PYTEST) --dist worksteal $(ARGS)

test-slow: $(INSTALLED_DEV)
	$(PYTEST) --dist loadgroup -m slow $(ARGS)

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

bench: $(INSTALLED_DEV)
	$(BIN)/python -m benchmarks.run $(ARGS)

$(INSTALLED): requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit("This needs Python 3.11 or newer: make PYTHON=python3.12 ..." if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the dependencies into .venv; this takes a minute or two."
	$(PIP_INSTALL) -r requirements.txt
	@touch $@

$(INSTALLED_DEV): $(INSTALLED) requirements-dev.txt
	$(PIP_INSTALL) -r requirements-dev.txt
	@touch $@
