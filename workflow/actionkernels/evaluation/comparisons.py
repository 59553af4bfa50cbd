"""Paired tests between methods that were scored on the same clips."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from actionkernels.evaluation.intervals import CONFIDENCE, standard_error, student_quantile

SIGNIFICANCE = 1 - CONFIDENCE


class Difference(NamedTuple):
    value: float
    low: float
    high: float
    p: float  # two-sided


def paired_test(differences: np.ndarray, group_count: int, step: float) -> Difference:
    """Student's test of a difference in score, given in each sample of `intervals.bootstrap`.

    `step` is what one clip is worth. It is taken off the difference, as in McNemar's test, and is the least standard
    error: without that, a few clips that happen to agree would look like certainty.
    """
    value, resampled = float(differences[0]), differences[1:][np.isfinite(differences[1:])]
    if group_count < 2 or not resampled.size:
        return Difference(value, np.nan, np.nan, 1.0)
    error = max(standard_error(resampled, group_count), step)
    p = 2 * float(stdtr(group_count - 1, -max(abs(value) - step, 0) / error))
    reach = student_quantile(group_count) * error + step
    return Difference(value, value - reach, value + reach, p)


def all_positive(differences: Sequence[Difference]) -> Difference:
    """Test that every difference is positive, and return the one that decides it.

    The weakest decides in favour. Any one can decide against, so its p is multiplied by their number.
    """
    against = [difference for difference in differences if difference.value < 0]
    if not against:
        return max(differences, key=lambda difference: difference.p)
    strongest = min(against, key=lambda difference: difference.p)
    return strongest._replace(p=min(1.0, strongest.p * len(differences)))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's adjusted p-values, in the order given.

    >>> holm([0.04, 0.01, 0.03]).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
