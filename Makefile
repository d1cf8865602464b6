PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-browsers test-servers setup check lock

demo: setup
	@$(BIN)/cogsite demo $(ARGS)

# A file's tests share expensive fixtures, so they stay in one process.
PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile --ignore=tests/cross_browser
test: setup
	$(PYTEST) $(ARGS)

# Whole studies in Chromium, Firefox and WebKit, as Debian packages them. docs/development.md has the list.
test-browsers: setup
	$(BIN)/pytest tests/cross_browser $(ARGS)

# The tests that use a database, on private servers that each test process starts and stops.
SERVERS ?= postgresql redis
test-servers: setup
	COGSITE_TEST_SERVERS="$(SERVERS)" $(PYTEST) $(ARGS)

setup: .venv/installed

PLATFORMS := The pinned packages have wheels for Linux with glibc 2.28 or later, and for macOS 14 or later with an Apple silicon build of Python. On Windows, use WSL 2.
# semopy, which only the tests use, has no wheel. It is plain Python.
.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "This needs Python 3.11 to 3.14, not %d.%d. Name one, as in: make demo PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-deps --only-binary :all: --no-binary semopy --requirement requirements.lock || { echo "$(PLATFORMS)" >&2; exit 1; }
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

node_modules/installed: package.json package-lock.json
	npm ci
	@touch $@

# These load the settings, which would otherwise create the real data folder.
check: export COGSITE_HOME := .venv/check-data
check: setup node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npm run --silent check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/cogsite check --fail-level WARNING
	COGSITE_PUBLIC_URL=https://studies.example.org $(BIN)/cogsite check --deploy --fail-level WARNING
	$(BIN)/cogsite makemigrations --check --dry-run

# Needs uv, which can lock for every platform at once.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.lock
