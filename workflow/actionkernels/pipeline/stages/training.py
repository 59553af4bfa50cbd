import numpy as np

from actionkernels.datasets.table import ClipTable
from actionkernels.encoding.appearance import PROBE
from actionkernels.evaluation.folds import Split
from actionkernels.evaluation.outcome import label_matrix
from actionkernels.pipeline import costs, layout
from actionkernels.pipeline.arrays import read_arrays, read_by_clip
from actionkernels.pipeline.stages.evaluation import read_recipe
from actionkernels.pipeline.stages.grams import packed_parts
from actionkernels.pipeline.stages.outcomes import read_outcome
from actionkernels.pipeline.stored_clips import StoredClips
from actionkernels.recognition import training
from actionkernels.recognition.model import Inputs


def train_model(
    extractor: str, grams: dict[str, list[int]], shards: dict[str, int], penalty: float, inputs: dict, **place: str
) -> None:
    """Train on all clips, and calibrate on the decisions that the evaluation held out. `shards` is by view."""
    table = ClipTable.load(layout.at(layout.CLIPS, **place))
    clips, labels = StoredClips(place["dataset"], extractor), label_matrix(table)
    outcome = read_outcome(table, place["study"])
    held_out = {method: np.full(labels.shape, -np.inf) for method in outcome.decisions}
    for method, decisions in outcome.decisions.items():
        held_out[method][outcome.tested] = decisions
    actions = clips.readable & [clip.labels != [table.background] for clip in table.clips]
    window = max(round(np.median(clips.frames[actions])), 1)
    model = training.train_model(
        read_recipe(table, clips, grams, penalty, place),
        Split(labels, np.flatnonzero(clips.readable), np.empty(0, int)),
        lambda view: map(np.concatenate, zip(*packed_parts(view, shards[view], place), strict=True)),
        held_out,
        read_arrays(layout.at(layout.VOCABULARY, **place)),
        table.classes,
        Inputs(table.content, extractor, costs.width(table), window, **inputs),
        table.background,
    )
    if model.inputs.appearance_model:
        model.vocabulary[PROBE] = next(read_by_clip([layout.at(layout.APPEARANCE, **place, shard=0)], PROBE))
    model.save(layout.at(layout.MODEL, **place))
