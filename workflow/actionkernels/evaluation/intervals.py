"""Confidence intervals by a bootstrap over groups of clips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from actionkernels.evaluation.metrics import Samples

CONFIDENCE = 0.95
RESAMPLES = 2000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def bootstrap(groups: Sequence[str], resamples: int = RESAMPLES, seed: int = 0) -> Samples:
    """Sample 0 is the data as it is. Each of the others draws as many groups as there are, with replacement."""
    names, indices = np.unique(np.array(groups, dtype=str), return_inverse=True)
    random = np.random.default_rng(seed)
    counts = np.ones((1 + resamples, len(names)), np.float32)
    for row in counts[1:]:
        row[:] = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))
    return Samples(indices, np.ascontiguousarray(counts.T))


def student_quantile(group_count: int) -> float:
    """The standard errors on each side of a two-sided interval."""
    return float(stdtrit(group_count - 1, (1 + CONFIDENCE) / 2))


def interval(scores: np.ndarray, group_count: int) -> Estimate:
    """The expanded percentile interval of a score in each sample of `bootstrap`. One group gives none (NaN).

    Plain percentiles are too close together for the handful of subjects that many datasets have. The tails are
    therefore those that give Student's interval on normal data.
    """
    value, resampled = float(scores[0]), scores[1:][np.isfinite(scores[1:])]
    if group_count < 2 or not resampled.size:
        return Estimate(value, np.nan, np.nan)
    tail = ndtr(-np.sqrt(group_count / (group_count - 1)) * student_quantile(group_count))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    # A resample can lose a class, so a mean over classes may lie outside its own percentiles.
    return Estimate(value, min(float(low), value), max(float(high), value))
