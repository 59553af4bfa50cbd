"""The `best` study's SVMs: which views they add up is chosen on inner folds of the training clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from actionkernels.datasets.grouping import stratified_folds
from actionkernels.evaluation.calibration import calibrate
from actionkernels.evaluation.folds import Split, Verdict
from actionkernels.evaluation.svm import decide, fit_one_against_rest
from actionkernels.recognition import studies

ORDER_WEIGHTS = (0.0, 0.5, 1.0)
APPEARANCE_WEIGHTS = (0.5, 0.25, 0.75, 0.0, 1.0)  # the first stands where there are no inner folds

Shares = dict[str, float]  # of each view in a kernel


@dataclass(frozen=True)
class Fitted:
    shares: Shares
    choices: dict[str, float]
    train: np.ndarray
    coefficients: np.ndarray  # (train, classes)
    biases: np.ndarray  # (classes,)


@dataclass(frozen=True)
class Recipe:
    grams: Mapping[str, np.ndarray]  # by view, at unit diagonal
    moving: np.ndarray  # (clips,) true where a clip has trajectories
    groups: Sequence[str]
    multilabel: bool
    penalty: float

    def fit(self, split: Split) -> dict[str, Fitted]:
        """`best`; `wang_fisher` if its view is there; with appearance also `motion` and `appearance` alone."""
        movers = split.among(self.moving)
        motion = self._choose(movers, self._motion_candidates())
        fitted = {"best": motion}
        if studies.WANG in self.grams:
            fitted[studies.WANG] = self._choose(movers, [({studies.WANG: 1.0}, {})], balanced=False)
        if studies.LOOKS in self.grams:
            looks = self._choose(split, [({studies.LOOKS: 1.0}, {}), ({studies.ORDERED_LOOKS: 1.0}, {})])
            mixtures = [
                (_mix(motion.shares, looks.shares, weight), motion.choices | {"appearance_weight": weight})
                for weight in APPEARANCE_WEIGHTS
            ]
            fitted |= {"motion": motion, "appearance": looks, "best": self._choose(movers, mixtures)}
        return fitted

    def judge(self, split: Split) -> dict[str, Verdict]:
        """A test clip without motion is labelled by appearance, or else as motionless training clips were."""
        fitted = self.fit(split)
        decisions = {
            method: self._gram(each.shares)[split.test].take(each.train, axis=1) @ each.coefficients + each.biases
            for method, each in fitted.items()
        }
        still, frequencies = ~self.moving[split.test], self.still_frequencies(split)
        for method in decisions.keys() - {"appearance"}:
            if method == "best" and "appearance" in decisions:
                decisions[method][still] = decisions["appearance"][still]
            else:
                decisions[method][still] = -np.inf if frequencies is None else 2 * frequencies - 1
        return {method: Verdict(decisions[method], each.choices) for method, each in fitted.items()}

    def still_frequencies(self, split: Split) -> np.ndarray | None:
        still = split.among(~self.moving).train
        return split.labels[still].mean(axis=0) if len(still) else None

    def inner_splits(self, split: Split) -> list[Split]:
        """Stratified folds that keep groups whole; none if there is only one group."""
        groups = [self.groups[clip] for clip in split.train]
        fold_of = stratified_folds([[*map(str, np.flatnonzero(row))] for row in split.labels[split.train]], groups)
        folds = np.array([fold_of[group] for group in groups])
        return [split.holding_out(split.train[folds == fold]) for fold in np.unique(folds)] if len(fold_of) > 1 else []

    def _motion_candidates(self) -> list[tuple[Shares, dict[str, float]]]:
        pairs = (studies.ORDERLESS, studies.ORDERED), (studies.MIRRORED_ORDERLESS, studies.MIRRORED_ORDERED)
        return [
            (_mix({orderless: 1.0}, {ordered: 1.0}, weight), {"mirrored": mirrored, "order_weight": weight})
            for mirrored, (orderless, ordered) in enumerate(pairs)
            for weight in ORDER_WEIGHTS
            if orderless in self.grams
        ]

    def _gram(self, shares: Shares) -> np.ndarray:
        return np.sum([np.float32(share) * self.grams[view] for view, share in shares.items()], axis=0)

    def _choose(self, split: Split, candidates: list[tuple[Shares, dict[str, float]]], balanced: bool = True) -> Fitted:
        """Fit the candidate with the least calibrated log loss, which is far less noisy than a count of errors."""
        inner = self.inner_splits(split) if len(candidates) > 1 else []

        def loss(candidate: tuple[Shares, dict[str, float]]) -> float:
            gram = self._gram(candidate[0])
            decisions = [decide(gram, each.labels, each.train, each.test, self.penalty, balanced) for each in inner]
            truth = np.concatenate([split.labels[each.test] for each in inner])
            return calibrate(truth, np.concatenate(decisions), self.multilabel)[1]

        shares, choices = min(candidates, key=loss) if inner else candidates[0]
        machines = fit_one_against_rest(self._gram(shares), split.labels, split.train, self.penalty, balanced)
        return Fitted(shares, choices, split.train, *machines)


def _mix(first: Shares, second: Shares, weight: float) -> Shares:
    both = {view: share * (1 - weight) for view, share in first.items()}
    both |= {view: share * weight for view, share in second.items()}
    return {view: share for view, share in both.items() if share}
