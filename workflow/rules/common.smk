# Joins the rules to the plan, which decides each job's inputs, settings and size.

import sys

from snakemake.exceptions import IncompleteCheckpointException
from snakemake.settings.types import DeploymentMethod

from actionkernels.datasets.table import STUDIES
from actionkernels.errors import UserError
from actionkernels.pipeline import layout, startup
from actionkernels.pipeline.config import NAME_PATTERN
from actionkernels.pipeline.jobs import Job
from actionkernels.pipeline.recovery import BEGAN
from actionkernels.trajectories.settings import METHODS

try:
    plan = startup.begin_run(config) if workflow.is_main_process else startup.join_run()
    shell.prefix(startup.shell_prefix(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method))
except (UserError, OSError) as error:
    sys.exit(f"Error: {error}")

# Snakemake limits a local run by its cores alone, and a large job on each of them would exhaust the memory.
if workflow.is_main_process and workflow.nodes is None and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", startup.machine_megabytes())


onstart:
    if workflow.is_main_process:
        startup.require_charge()
    # Under a limit on the rate of jobs, each one that ends leaves a timer that replans all waiting jobs every second.
    # The default limit is one that no run reaches; a user's lower one stands.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs / limiter.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


ENVIRONMENT = str(Path(workflow.basedir, "envs", "actionkernels.yaml"))


def stage(rule, redirection="> {log:q} 2>&1"):
    """A command names no interpreter's path, so that reinstalling or moving the project reruns nothing."""
    return " ".join(["python -m actionkernels.pipeline", rule, "{threads} {params.job:q}", redirection])


wildcard_constraints:
    dataset=NAME_PATTERN,
    extractor="|".join([*METHODS, "imported"]),
    study="|".join(STUDIES),
    scope=r"all|fold\d+",
    shard=r"\d+",
    batch=r"\d+",


def listed(dataset):
    checkpoints.list_clips.get(dataset=dataset)
    # As an input, the disk check would rerun what follows it; as an ancient one, it would hide changes there.
    if workflow.is_main_process and not workflow.dryrun:
        list_every_dataset()  # first, or Snakemake would leave the check's own inputs unresolved
        checkpoints.check_disk.get()
    return plan.dataset(dataset)


def list_every_dataset():
    for dataset in plan.dataset_names:
        checkpoints.list_clips.get(dataset=dataset)


def disk_job(wildcards):
    list_every_dataset()
    return plan.disk_job()


def all_listed():
    return [listed(dataset) for dataset in plan.dataset_names]


def extraction(wildcards):
    return listed(wildcards.dataset).extractions[wildcards.extractor]


def study(wildcards):
    return listed(wildcards.dataset).studies[wildcards.study]


def trajectory_indexes(wildcards):
    return [each.index for dataset in all_listed() for each in dataset.extractions.values()]


def gram_files(wildcards):
    return [file for dataset in all_listed() for each in dataset.studies.values() for file in each.gram_files()]


class Planned:
    """A rule's directives, from a function that gives the plan's job for some wildcards."""

    def __init__(self, find_job):
        jobs = {}

        def job(wildcards):
            key = tuple(wildcards)
            return jobs.get(key) or jobs.setdefault(key, find_job(wildcards))

        def sized(wildcards):
            try:
                return job(wildcards)
            except IncompleteCheckpointException:  # a dry run asks for resources before the clips are listed
                return Job("", {})

        self.inputs = lambda wildcards: [*job(wildcards).inputs, BEGAN]
        self.arguments = lambda wildcards: job(wildcards).command_argument()
        self.key = lambda wildcards: job(wildcards).key()
        self.threads = lambda wildcards: sized(wildcards).threads
        self.megabytes = lambda wildcards, attempt: sized(wildcards).megabytes(attempt)
        self.minutes = lambda wildcards, attempt: sized(wildcards).minutes(attempt)


DOWNLOAD = Planned(lambda w: plan.download_job(w.dataset))
DEMO = Planned(lambda w: plan.demo_job())
LISTING = Planned(lambda w: plan.listing_job(w.dataset))
DISK = Planned(disk_job)
SHARD = Planned(lambda w: extraction(w).shard_jobs[int(w.shard)])
INDEX = Planned(lambda w: extraction(w).index_job)
VOCABULARY = Planned(lambda w: study(w).vocabulary_job(w.scope))
ENCODING = Planned(lambda w: study(w).encode_job(w.scope, int(w.shard)))
GRAMS = Planned(lambda w: study(w).gram_job(w.scope, int(w.batch)))
EVALUATION = Planned(lambda w: study(w).evaluate_job(w.scope, int(w.batch)))
OUTCOME = Planned(lambda w: study(w).outcome_job)
EMBEDDING = Planned(lambda w: listed(w.dataset).studies["best"].embed_job(int(w.shard)))
MODEL = Planned(lambda w: listed(w.dataset).studies["best"].model_job)
SCORES = Planned(lambda w: plan.report_job(plan.dataset_names))
PREDICTIONS = Planned(lambda w: plan.report_job([w.dataset]))
FIGURES = Planned(lambda w: plan.figures_job())
PAGE = Planned(lambda w: plan.page_job())
