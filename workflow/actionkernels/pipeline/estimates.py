"""Time and disk for a run, told before it starts."""

import shutil
from pathlib import Path

from actionkernels.errors import UserError
from actionkernels.pipeline import layout


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count > 1e9 else f"{max(count / 1e6, 1):.0f} MB"


def describe(estimate: dict[str, float]) -> str:
    extraction, later = _duration(estimate["extraction_seconds"]), _duration(estimate["later_seconds"])
    return (
        f"Estimated time on one core: {extraction} to extract, then {later}. "
        f"Estimated disk: {_size(estimate['disk_bytes'])}."
    )


def require_disk(needed: float, datasets: list[str]) -> None:
    """Refuse a run that will not fit. What its datasets have cached already counts as room."""
    folders = [layout.at(layout.DATASET, dataset=dataset) for dataset in datasets]
    free = shutil.disk_usage(layout.RESULTS if Path(layout.RESULTS).exists() else ".").free
    if needed <= free:
        return
    cached = sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file())
    if needed - cached > free:
        raise UserError(
            f"this run needs about {_size(needed - cached)} more in {Path(layout.RESULTS).resolve()}, and "
            f"{_size(free)} is free. Make room, work on another disk, or set `trajectories.max_per_frame`"
        )
