PYTHON ?= python3
CORES ?= all
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: results test lint

results: .venv/installed
	.venv/bin/python -m snakemake --cores $(CORES)

test: .venv/installed
	.venv/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/snakefmt --check Snakefile workflow/rules
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/snakemake --lint

# --inexact keeps extras that were installed by hand.
.venv/installed: pyproject.toml uv.lock
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	.venv/bin/uv sync --locked --inexact --compile-bytecode --extra cluster
	touch $@
