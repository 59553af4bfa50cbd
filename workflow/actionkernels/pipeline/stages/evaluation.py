from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from actionkernels.datasets.table import ClipTable
from actionkernels.evaluation.folds import Classifier, Split, Verdict, judge_moving_clips
from actionkernels.evaluation.outcome import label_matrix
from actionkernels.kernels.products import unit_diagonal
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import open_arrays, read_arrays, read_by_clip, write_arrays
from actionkernels.pipeline.stages.outcomes import verdict_arrays
from actionkernels.pipeline.stored_clips import StoredClips
from actionkernels.recognition.classifiers import cached_classifier
from actionkernels.recognition.studies import JOINT_RULES
from actionkernels.recognition.tuning import Recipe


def read_gram(kernel: str, batches: list[int], place: dict[str, str]) -> np.ndarray:
    def term(batch: int) -> np.ndarray:
        with open_arrays(layout.at(layout.GRAMS, **place, batch=batch)) as grams:
            return grams[kernel]

    return unit_diagonal(sum(map(term, batches[1:]), start=term(batches[0])))


def read_recipe(
    table: ClipTable, clips: StoredClips, grams: dict[str, list[int]], penalty: float, place: dict[str, str]
) -> Recipe:
    matrices = {view: read_gram(view, batches, place) for view, batches in grams.items()}
    return Recipe(matrices, clips.sizes > 0, [clip.group for clip in table.clips], table.is_multilabel, penalty)


def evaluate(
    extractor: str,
    batch: int,
    methods: list[dict],
    folds: list[int],
    grams: dict[str, list[int]],
    penalty: float,
    slpsk: dict | None = None,
    **place: str,
) -> None:
    table = ClipTable.load(layout.at(layout.CLIPS, **place))
    clips = StoredClips(place["dataset"], extractor)
    protocol, labels = table.protocols[place["study"]], label_matrix(table)
    fold_of, validation = np.array(protocol.folds), np.array(protocol.validation, int)

    def judge_of(method: dict) -> Callable[[Split], dict[str, Verdict]]:
        if method["rule"] == "tuned":
            return read_recipe(table, clips, grams, penalty, place).judge
        if slpsk:
            classify = _slpsk(clips, place, **slpsk)
        else:
            matrices = [read_gram(kernel, grams[kernel], place) for kernel in method["kernels"]]
            classify = cached_classifier(method["id"], method["rule"], matrices)
        return lambda split: judge_moving_clips(classify, split, clips.sizes > 0, validation, penalty)

    def split(fold: int) -> Split:
        return Split(labels, np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)).among(clips.readable)

    judges = map(judge_of, methods[:1] if methods[0]["rule"] in JOINT_RULES else methods)
    results = ((fold, judge(split(fold))) for judge in judges for fold in folds)
    write_arrays(layout.at(layout.DECISIONS, **place, batch=batch), verdict_arrays(results))


def _slpsk(clips: StoredClips, place: dict[str, str], shards: int, relevance: float) -> Classifier:
    from actionkernels.encoding.mixture import Mixture  # only this method needs Numba, which is slow to import
    from actionkernels.recognition.slpsk import Slpsk

    files = [layout.at(layout.ENCODINGS, **place, shard=shard) for shard in range(shards)]

    def statistics() -> Iterator:
        return zip(count(), read_by_clip(files, "gmme/clip"), read_by_clip(files, "slpsk/first_moments"))

    def descriptors() -> Iterator:
        for clip, words, gaps in zip(count(), read_by_clip(files, "slpsk/words"), read_by_clip(files, "slpsk/gaps")):
            yield clip, clips[clip], words, gaps

    mixture = Mixture.from_arrays(read_arrays(layout.at(layout.VOCABULARY, **place)))
    return Slpsk(mixture, statistics, descriptors, relevance)
