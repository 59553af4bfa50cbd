"""Methods whose Gram matrices are cached, as classifiers: a split and some values of C in, decision values out."""

from collections.abc import Sequence

import numpy as np

from actionkernels.evaluation.folds import Classifier, Split
from actionkernels.evaluation.svm import decide
from actionkernels.kernels.products import rbf


def cached_classifier(method: str, rule: str, grams: Sequence[np.ndarray]) -> Classifier:
    """`grams` has the unit-diagonal matrix of each of the method's kernels."""
    total = np.mean(grams, axis=0)

    def classify(split: Split, penalties: Sequence[float]) -> dict[str, np.ndarray]:
        gram = rbf(total, split.train) if rule == "rbf" else total
        return {method: np.array([decide(gram, split.labels, split.train, split.test, C) for C in penalties])}

    return classify
