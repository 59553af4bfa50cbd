"""Snakemake does not notice changed package code, so each job carries a digest of the code that makes its output."""

import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

_VIDEO = ("video/*.py",)
_ENCODING = ("encoding/*.py", "recognition/*_study.py", "pipeline/stages/encoding.py", "pipeline/arrays.py")
_EVALUATION = (
    "evaluation/folds.py",
    "evaluation/svm.py",
    "evaluation/metrics.py",
    "recognition/classifiers.py",
    "recognition/slpsk.py",
)
_REPORT = ("evaluation/*.py", "report/**/*.*", "pipeline/stages/reporting.py")
STAGE_CODE = {
    "download": (),
    "check_disk": (),
    "render_demo": ("datasets/demo.py", "datasets/puppet.py", "video/writing.py"),
    "list_clips": (*_VIDEO, "datasets/*.py"),
    "extract": (*_VIDEO, "trajectories/*.py", "pipeline/stages/extraction.py"),
    "fit_vocabulary": _ENCODING,
    "encode": (*_ENCODING, "kernels/blocks.py", "kernels/time_*.py"),
    "compute_grams": ("kernels/*.py", "pipeline/stages/grams.py"),
    "evaluate": (*_EVALUATION, "pipeline/stages/evaluation.py"),
    "collect": ("pipeline/stages/outcomes.py",),
    "report": _REPORT,
}
# In the folders above, but with no bearing on any stage that comes before the report.
_BYSTANDERS = ("__pycache__", "estimators.py")


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


@cache
def code_digest(stage: str) -> str:
    files = {file for pattern in STAGE_CODE[stage] for file in PACKAGE.glob(pattern)}
    kept = sorted(file for file in files if set(_BYSTANDERS).isdisjoint(file.parts))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in kept)).hexdigest()[:16]
