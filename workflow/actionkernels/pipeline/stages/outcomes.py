"""The folds' decision values, gathered into one `Outcome` a study."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from actionkernels.datasets.table import ALWAYS_TRAINS, ClipTable
from actionkernels.evaluation.outcome import Outcome, label_matrix
from actionkernels.pipeline import layout
from actionkernels.pipeline.arrays import names_by_clip, read_arrays, read_by_clip, write_arrays
from actionkernels.pipeline.stored_clips import StoredClips
from actionkernels.recognition.studies import OCCUPANCY


def verdict_arrays(
    results: Iterable[tuple[int, Mapping[str, tuple[np.ndarray, dict[str, float]]]]],
) -> Iterator[tuple[str, np.ndarray]]:
    """Named METHOD|FOLD| for decision values, and METHOD|FOLD|SETTING for what was tuned."""
    for fold, verdicts in results:
        for method, (decisions, choices) in verdicts.items():
            yield f"{method}|{fold}|", decisions
            yield from ((f"{method}|{fold}|{setting}", np.array(value)) for setting, value in choices.items())


def collect_outcome(
    extractor: str, vocabulary_scope: str, batches: dict[str, int], methods: list[str], shards: int, **place: str
) -> None:
    table = ClipTable.load(layout.at(layout.CLIPS, **place))
    clips = StoredClips(place["dataset"], extractor)
    fold_of = np.array(table.protocols[place["study"]].folds)
    tested = np.flatnonzero((fold_of != ALWAYS_TRAINS) & clips.readable)

    decisions = {method: np.full((len(tested), len(table.classes)), np.nan, np.float32) for method in methods}
    tuned: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for scope, count in batches.items():
        for batch in range(count):
            for name, values in read_arrays(layout.at(layout.DECISIONS, **place, scope=scope, batch=batch)).items():
                method, fold, setting = name.split("|")
                if setting:
                    tuned[method][setting][int(fold)] = values.item()
                else:
                    decisions[method][fold_of[tested] == int(fold)] = values
    if incomplete := [method for method, values in decisions.items() if np.isnan(values).any()]:
        raise ArithmeticError(f"decision values are missing or NaN for {incomplete}")

    files = [layout.at(layout.ENCODINGS, **place, scope=next(iter(batches)), shard=shard) for shard in range(shards)]
    pooled = [name for name in (names_by_clip(files[0]) if files else []) if name.startswith(OCCUPANCY)]
    codes = {name.removeprefix(OCCUPANCY): np.sum(list(read_by_clip(files, name)), axis=0) for name in pooled}

    # In `best`, a clip without motion still teaches its class.
    trains = label_matrix(table) & (clips.readable if place["study"] == "best" else clips.sizes > 0)[:, None]
    absent = {int(fold): np.flatnonzero(~trains[fold_of != fold].any(axis=0)) for fold in np.unique(fold_of[tested])}
    facts = {
        "extractor": extractor,
        "vocabulary_scope": vocabulary_scope,
        "skipped": {clip.name: problem for clip, problem in zip(table.clips, clips.problems, strict=True) if problem},
        "motionless": [table.clips[clip].name for clip in np.flatnonzero(clips.readable & (clips.sizes == 0))],
        "untrained": {
            fold: [table.classes[each] for each in classes] for fold, classes in absent.items() if len(classes)
        },
        "choices": {
            method: {setting: [by_fold[fold] for fold in sorted(by_fold)] for setting, by_fold in settings.items()}
            for method, settings in tuned.items()
        },
        "occupancy": {method: (sums / (sums.sum() or 1)).tolist() for method, sums in codes.items()},
    }
    arrays = {"facts": np.array(json.dumps(facts)), "tested": tested, **decisions}
    write_arrays(layout.at(layout.OUTCOME, **place), arrays.items())


def read_outcome(table: ClipTable, study: str) -> Outcome:
    arrays = read_arrays(layout.at(layout.OUTCOME, dataset=table.name, study=study))
    facts = json.loads(arrays.pop("facts").item())
    facts["untrained"] = {int(fold): classes for fold, classes in facts["untrained"].items()}
    return Outcome(table, study, tested=arrays.pop("tested"), decisions=arrays, **facts)
