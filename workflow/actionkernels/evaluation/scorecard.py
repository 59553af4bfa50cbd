"""The scores of one outcome, in percent."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from actionkernels.evaluation import metrics
from actionkernels.evaluation.comparisons import Difference, paired_test
from actionkernels.evaluation.intervals import Estimate, bootstrap, interval
from actionkernels.evaluation.outcome import Outcome, label_matrix

METRICS = {
    "accuracy": metrics.sampled_accuracy,
    "class_mean_accuracy": metrics.sampled_class_mean_accuracy,
    "map": metrics.sampled_mean_average_precision,
}


class Scorecard:
    """Every method is scored on the same resamples, which is what pairs their differences."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.table = outcome.table
        self.methods = list(outcome.decisions)
        self.clips = [self.table.clips[index] for index in outcome.tested]
        self.truth = label_matrix(self.table)[outcome.tested]
        self.multilabel = self.table.is_multilabel
        self.metrics = ["map"] if self.multilabel else ["accuracy", "class_mean_accuracy"]
        self.metric = self.metrics[0]
        self.group_count = len({clip.group for clip in self.clips})
        self._sampled: dict[tuple[str, str], np.ndarray] = {}

    def score(self, method: str, metric: str | None = None) -> Estimate:
        """A metric, by default the main one, with its interval."""
        shares = self._in_each_sample(method, metric or self.metric)
        return Estimate(*(100 * share for share in interval(shares, self.group_count, len(self.clips))))

    def difference(self, pairs: Sequence[tuple[str, str]]) -> Difference:
        """The mean lead of each pair's first method over its second, in points of the main metric."""
        leads = [self._in_each_sample(a, self.metric) - self._in_each_sample(b, self.metric) for a, b in pairs]
        lead = paired_test(100 * np.mean(leads, axis=0), self.group_count, step=100 / len(self.clips))
        low, high = np.clip([lead.low, lead.high], -100, 100).tolist()
        return lead._replace(low=low, high=high)

    @cached_property
    def leader(self) -> str:
        """The method that users get, if the study has it, and otherwise the first with the highest score."""
        return "best" if "best" in self.methods else max(self.methods, key=lambda method: self.score(method).value)

    @property
    def chance(self) -> float:
        """What ignoring the video scores: always naming the most common class or, under mAP, tying all clips."""
        shares = self.truth.mean(axis=0)
        return 100 * float(shares[shares > 0].mean() if self.multilabel else shares.max())

    @cached_property
    def _samples(self) -> metrics.Samples:
        return bootstrap([clip.group for clip in self.clips])

    def _in_each_sample(self, method: str, metric: str) -> np.ndarray:
        if (method, metric) not in self._sampled:
            self._sampled[method, metric] = METRICS[metric](self.truth, self.outcome.decisions[method], self._samples)
        return self._sampled[method, metric]
