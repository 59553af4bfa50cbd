"""Snakemake does not notice changed package code, so each job carries a digest of the code that makes its output."""

import hashlib
import json
from functools import cache

from actionkernels.imports import PACKAGE, source_digest, with_imports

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
_PLUMBING = ("errors.py", "files.py", "imports.py", "pipeline/layout.py")


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def stage_files(stage: str) -> list[str]:
    named = [pattern for pattern in STAGE_CODE[stage] if not pattern.startswith("!")]
    passed_over = [*_PLUMBING, *(pattern[1:] for pattern in STAGE_CODE[stage] if pattern.startswith("!"))]
    files = (file.relative_to(PACKAGE).as_posix() for pattern in named for file in PACKAGE.glob(pattern))
    return with_imports(files, passed_over)


@cache
def code_digest(stage: str) -> str:
    return source_digest(stage_files(stage))
