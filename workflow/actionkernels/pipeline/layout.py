"""Where everything lies, relative to the working folder. Rules use these as patterns; stages fill them in."""

from pathlib import Path

RESULTS = "results"
ESTIMATE = "results/estimate.txt"
SCORES = "results/scores.csv"
TABLES = "results/tables"
FIGURES = "results/figures"
REPORT = "results/report.html"

DEMO_VIDEOS = "results/demo/videos"
DATASET = "results/{dataset}"
FETCHED = DATASET + "/source.txt"
CLIPS = DATASET + "/clips.json"
PREVIOUS_CLIPS = DATASET + "/.clips.json"  # Snakemake deletes a rule's output before the job that could reuse it
PREDICTIONS = DATASET + "/predictions.csv"
MODEL = DATASET + "/model.npz"
LOGS = DATASET + "/logs/"
TIMES = DATASET + "/benchmarks/"

TRAJECTORIES = DATASET + "/trajectories/{extractor}"
STORE = TRAJECTORIES + "/{key}/{digest}.traj"  # no rule's output, so that a failed job loses no finished recording
STORE_LIST = TRAJECTORIES + "/shard{shard}.json"
INDEX = TRAJECTORIES + "/index.json"

APPEARANCE = DATASET + "/appearance/shard{shard}.npz"
EMBEDDINGS = DATASET + "/appearance/{key}/{digest}.npz"  # like a store, no rule's output

SHARED = "all"  # the scope of what is fitted on all clips; the others are fold0, fold1...
SCOPE = DATASET + "/{study}/{scope}"
VOCABULARY = SCOPE + "/vocabulary.npz"
ENCODINGS = SCOPE + "/encodings/{shard}.npz"
PACKED = SCOPE + "/packed/{shard}.npz"
GRAMS = SCOPE + "/grams/{batch}.npz"
DECISIONS = SCOPE + "/decisions/{batch}.npz"
OUTCOME = DATASET + "/{study}/outcome.npz"


def workflow_folder() -> Path:
    """Where the Snakefile and the default settings are: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def at(pattern: str, **wildcards: object) -> Path:
    return Path(pattern.format(**wildcards))


def shard_of(digest: str, shards: int) -> int:
    return int(digest[:8], 16) % shards


def scope_of(fold: int) -> str:
    return f"fold{fold}"


def fold_of(scope: str) -> int | None:
    return None if scope == SHARED else int(scope.removeprefix("fold"))
