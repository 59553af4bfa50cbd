"""Support vector machines, one class against the rest.

Clips outside the margin do not affect an SVM, and with many classes that is most clips. So scikit-learn's solver gets
a working set of likely support vectors, and the clips that then lie inside the margin are added until there are none.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.svm import SVC

WORKING_SET = 384  # the fewest clips considered in a round
MARGIN_TOLERANCE = 1e-3  # libsvm's own
NEAR_MARGIN = 1.1  # clips this close tend to cross it next, so they come along and save a round


class TrainingKernel(NamedTuple):
    """What a fit needs of a kernel, by indices into the training clips."""

    block: Callable[[np.ndarray, np.ndarray], np.ndarray]  # (rows, columns) -> their values
    combine: Callable[[np.ndarray, np.ndarray], np.ndarray]  # (rows, coefficients) -> the weighted sum of whole rows


def fit_svm(
    kernel: TrainingKernel, positive: np.ndarray, penalty: float, balanced: bool = False
) -> tuple[np.ndarray, float]:
    """Each training clip's coefficient, and the bias. A class without clips gets -inf, and is never predicted."""
    coefficients, signs = np.zeros(len(positive), np.float32), np.where(positive, 1, -1).astype(np.float32)
    if positive.all() or not positive.any():
        return coefficients, 1.0 if positive.any() else -np.inf
    weights = {side: len(positive) / 2 / (positive == side).sum() for side in (False, True)} if balanced else None
    svm = SVC(C=penalty, kernel="precomputed", shrinking=False, class_weight=weights)
    working, added, gram = np.empty(0, int), _first_working_set(kernel, positive, signs), np.empty((0, 0))
    while True:
        across = kernel.block(added, working)
        gram = np.block([[gram, across.T], [across, kernel.block(added, added)]])
        working = np.concatenate([working, added])
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm.fit(gram, positive[working])
        support, dual, bias = working[svm.support_], svm.dual_coef_[0].astype(np.float32), float(svm.intercept_[0])
        margins = signs * (kernel.combine(support, dual) + bias)
        margins[working] = np.inf
        if not (inside := np.count_nonzero(margins < 1 - MARGIN_TOLERANCE)):
            coefficients[support] = dual
            return coefficients, bias
        # Under Fisher kernels up to half of all clips are support vectors, which fixed steps would take long to reach.
        closest = np.argsort(margins)[: max(WORKING_SET, min(inside, 2 * len(support)))]
        added = np.sort(closest[margins[closest] < NEAR_MARGIN])


def _first_working_set(kernel: TrainingKernel, positive: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The class's clips, and those others that are more like them than like a spread of the rest."""
    own, others = np.flatnonzero(positive), np.flatnonzero(~positive)
    if len(others) <= WORKING_SET:
        return np.arange(len(positive))
    probes = np.concatenate([own, others[np.linspace(0, len(others) - 1, len(own)).astype(int)]])
    likeness = kernel.combine(probes, signs[probes])[others]
    return np.union1d(own, others[np.argsort(-likeness)[:WORKING_SET]])


def fit_one_against_rest(
    gram: np.ndarray, labels: np.ndarray, train: np.ndarray, penalty: float, balanced: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """(train, classes) coefficients and (classes,) biases. `labels` is (clips, classes), and read only at `train`."""
    flat = gram.ravel()
    kernel = TrainingKernel(
        lambda rows, columns: flat.take(train[rows, None] * len(gram) + train[columns]),
        lambda rows, weights: (csr_array((weights, train[rows], [0, len(rows)]), (1, len(gram))) @ gram)[0, train],
    )
    coefficients, biases = zip(*(fit_svm(kernel, each, penalty, balanced) for each in labels[train].T), strict=True)
    return np.column_stack(coefficients), np.array(biases)


def decide(
    gram: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, penalty: float, balanced: bool = False
) -> np.ndarray:
    """(test, classes) decision values from one Gram matrix that serves all classes."""
    coefficients, biases = fit_one_against_rest(gram, labels, train, penalty, balanced)
    return gram[test].take(train, axis=1) @ coefficients + biases


def fit_linear(vectors: np.ndarray, positive: np.ndarray, penalty: float) -> Callable[[np.ndarray], np.ndarray]:
    """The decision function of the SVM on the (clips, d) vectors' inner products, without their whole Gram matrix."""

    def block(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left = vectors[rows]
        return left @ (left if columns is rows else vectors[columns]).T

    kernel = TrainingKernel(block, lambda rows, weights: vectors @ (weights @ vectors[rows]))
    coefficients, bias = fit_svm(kernel, positive, penalty)
    weights = coefficients @ vectors
    return lambda others: others @ weights + bias
