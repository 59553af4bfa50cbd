"""Snakemake does not notice changed package code, so each job carries a digest of the code that makes its output."""

import hashlib
import json
import re
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# A stage's code is the files named here and all that they import, directly or not. After "!" come the files that are
# imported along the way but have no bearing on the stage's output.
_ENCODING = ("pipeline/stages/encoding.py", "recognition/*_study.py")
STAGE_CODE = {
    "download": (),
    "check_disk": (),
    "render_demo": ("datasets/demo.py",),
    "list_clips": ("datasets/listing.py", "!datasets/fetching.py"),
    "extract": ("pipeline/stages/extraction.py", "!datasets/*", "!pipeline/arrays.py"),
    "fit_vocabulary": (*_ENCODING, "!kernels/*", "!recognition/studies.py"),
    "encode": (*_ENCODING, "!kernels/intersection.py"),
    "compute_grams": ("pipeline/stages/grams.py", "kernels/*.py"),
    "evaluate": ("pipeline/stages/evaluation.py",),
    "embed": ("pipeline/stages/appearance.py",),
    "train_model": ("pipeline/stages/training.py",),
    "collect": ("pipeline/stages/outcomes.py",),
    "report": ("pipeline/stages/reporting.py", "report/templates/*"),
}
_PLUMBING = ("errors.py", "files.py", "pipeline/layout.py")
_IMPORT = re.compile(r"^ *(?:from|import) actionkernels\b([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


@cache
def _source(file: str) -> str:
    return (PACKAGE / file).read_text(encoding="utf-8")


@cache
def imported_files(file: str) -> set[str]:
    """Searches the text, which is many times quicker than parsing it."""
    modules = set()
    for module, names in _IMPORT.findall(_source(file)):
        modules |= {module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))}
    files = (module.lstrip(".").replace(".", "/") + ".py" for module in modules)
    return {file for file in files if file in _package_files()}


@cache
def _package_files() -> set[str]:
    return {file.relative_to(PACKAGE).as_posix() for file in PACKAGE.rglob("*.py")}


def stage_files(stage: str) -> list[str]:
    named = [pattern for pattern in STAGE_CODE[stage] if not pattern.startswith("!")]
    passed_over = [*_PLUMBING, *(pattern[1:] for pattern in STAGE_CODE[stage] if pattern.startswith("!"))]
    waiting = {file.relative_to(PACKAGE).as_posix() for pattern in named for file in PACKAGE.glob(pattern)}
    found: set[str] = set()
    while waiting:
        file = waiting.pop()
        if not any(fnmatch(file, pattern) for pattern in passed_over):
            found.add(file)
            waiting |= imported_files(file) - found
    return sorted(found)


@cache
def code_digest(stage: str) -> str:
    return digest(*map(_source, stage_files(stage)))
