"""`python -m actionkernels.pipeline RULE THREADS ARGUMENTS`, the command of every rule."""

import json
import os
import sys
import time
from importlib import import_module
from inspect import signature

from actionkernels.errors import UserError
from actionkernels.pipeline.runs import exit_when_replaced, require_code_at_start

MODULES = {
    "clips": ("fetch_dataset", "render_demo", "list_clips", "check_disk"),
    "extraction": ("extract", "index_trajectories"),
    "encoding": ("fit_vocabulary", "encode"),
    "appearance": ("embed",),
    "training": ("train_model",),
    "grams": ("compute_grams",),
    "evaluation": ("evaluate",),
    "outcomes": ("collect_outcome",),
    "reporting": ("score", "list_predictions", "tabulate", "draw_figures", "write_report"),
}


def main(rule: str, threads: str, arguments: str) -> None:
    exit_when_replaced()
    # BLAS rounds differently on different numbers of threads. Stages share out fixed pieces of work instead.
    for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ[variable] = "1"
    (module,) = (module for module, rules in MODULES.items() if rule in rules)
    stage = getattr(import_module(f"actionkernels.pipeline.stages.{module}"), rule)
    cores = {"threads": int(threads)} if "threads" in signature(stage).parameters else {}
    settings = json.loads(arguments)
    try:
        require_code_at_start(settings.pop("code"))
        stage(**settings, **cores)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    # Snakemake's benchmark files sample a job every 30 s, so they can miss its end.
    print(f"CPU seconds: {time.process_time():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
