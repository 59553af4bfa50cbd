"""What happens as the Snakefile is parsed: in the Snakemake that the user started, and again in each cluster job."""

import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from actionkernels.errors import UserError
from actionkernels.imports import PACKAGE
from actionkernels.pipeline import runs
from actionkernels.pipeline.config import parse_config
from actionkernels.pipeline.plan import Plan
from actionkernels.pipeline.recovery import recover, remove_partial_files

# The system releases this when the process ends, however it ends; Snakemake's own locks outlive a killed run.
_IN_CHARGE = FileLock(runs.FOLDER / "lock")
_PACKAGE_ALONE = runs.FOLDER / "code"


def begin_run(settings: Mapping[str, Any]) -> Plan:
    plan = Plan(parse_config(settings))
    with suppress(Timeout):  # a dry run may look on while another run is at work
        _IN_CHARGE.acquire(blocking=False)
        remove_partial_files()  # first, since the disk may be full
        runs.take_charge(plan.config.model_dump())
        recover(plan)
    return plan


def require_charge() -> None:
    if not _IN_CHARGE.is_locked:
        sys.exit(f"Error: another run is at work in {Path.cwd()}; wait for it, or use another folder")


def join_run() -> Plan:
    if runs.is_replaced():
        raise UserError(runs.REPLACED)
    return Plan(parse_config(runs.settings_at_start()))


def machine_megabytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


def shell_prefix(uses_conda: bool) -> str:
    """Makes `python -m actionkernels...` work in a job. Snakemake keeps no record of a prefix, so the paths in it can
    change without anything being rerun.
    """
    if not uses_conda:
        return f'export PATH={_quoted(Path(sys.executable).parent)}:"$PATH" PYTHONSAFEPATH=1; '
    # A folder that holds the package alone, so that none of the libraries installed beside it are seen.
    link = _PACKAGE_ALONE / PACKAGE.name
    if _IN_CHARGE.is_locked:
        _PACKAGE_ALONE.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.realpath(PACKAGE))
    return (
        f'export PATH="$CONDA_PREFIX/bin:$PATH" PYTHONPATH={_PACKAGE_ALONE} PYTHONNOUSERSITE=1 PYTHONSAFEPATH=1 '
        f"NUMBA_CACHE_DIR={runs.FOLDER / 'numba'}; "
    )


def _quoted(path: Path) -> str:
    """For the shell, after Snakemake has filled in braces."""
    return shlex.quote(str(path)).replace("{", "{{").replace("}", "}}")
