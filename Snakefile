from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir, "config.yaml")


if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/clips.smk"
include: "workflow/rules/trajectories.smk"
include: "workflow/rules/encoding.smk"
include: "workflow/rules/kernels.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        layout.SCORES,
        layout.TABLES,
        layout.FIGURES,
        layout.REPORT,
        expand(layout.PREDICTIONS, dataset=plan.dataset_names),
        expand(layout.MODEL, dataset=plan.dataset_names if "best" in plan.config.studies else []),
        trajectory_indexes,


rule download:
    input:
        expand(layout.CLIPS, dataset=plan.dataset_names),


rule trajectories:
    input:
        trajectory_indexes,


rule grams:
    input:
        gram_files,


rule tables:
    input:
        layout.SCORES,
        layout.TABLES,


rule figures:
    input:
        layout.FIGURES,
