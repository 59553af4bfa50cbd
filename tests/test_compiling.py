"""The cache of compiled code, through a module that is added to a copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest

from actionkernels.imports import PACKAGE

LOOP = """
from actionkernels.compiling import compiled
from actionkernels.middle import STEP

@compiled
def step(x):
    return x + STEP
"""
CALL = "from actionkernels.loop import step; print(step({}), len(step.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "actionkernels"
    package.mkdir()
    for name in "__init__.py", "compiling.py", "imports.py":
        shutil.copy(PACKAGE / name, package)
    (package / "loop.py").write_text(LOOP)
    (package / "middle.py").write_text("from actionkernels.bottom import STEP\n")
    (package / "bottom.py").write_text("STEP = 1\n")
    return package


def call(package, argument, **variables):
    """The result, and whether it came from the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", CALL.format(argument)]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_a_constant_that_changes_two_imports_away_is_noticed(package):
    assert [call(package, 1), call(package, 1)] == [["2", "0"], ["2", "1"]]
    (package / "bottom.py").write_text("STEP = 5\n")
    assert call(package, 1) == ["6", "0"]


def test_two_jobs_that_start_from_an_empty_cache_keep_each_others_code(package, tmp_path):
    cache = package / "__pycache__"
    call(package, 1)
    first = cache.rename(tmp_path / "first")
    call(package, 0.5)
    shutil.copytree(first, cache, dirs_exist_ok=True)  # as if the first had finished last
    assert [call(package, 1), call(package, 0.5)] == [["2", "1"], ["1.5", "1"]]


def test_code_runs_where_no_cache_can_be_written(package):
    (package / "__pycache__").touch()
    assert call(package, 1, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == ["2", "0"]
