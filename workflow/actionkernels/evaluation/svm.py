"""Support vector machines, one class against the rest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

WORKING_SET = 512  # clips added to a linear SVM's working set at a time
MARGIN_TOLERANCE = 1e-3  # libsvm's own


class Machine(NamedTuple):
    """decision(x) = bias + sum over training clips of coefficient * k(x, clip)."""

    coefficients: np.ndarray
    bias: float


def fit_svm(gram: np.ndarray, positive: np.ndarray, penalty: float, balanced: bool = False) -> Machine:
    """A class without a training clip gets a bias of -inf, so that it is never predicted."""
    coefficients = np.zeros(len(positive), np.float32)
    if positive.all() or not positive.any():
        return Machine(coefficients, 1.0 if positive.any() else -np.inf)
    svm = SVC(C=penalty, kernel="precomputed", shrinking=False, class_weight="balanced" if balanced else None)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm.fit(gram, positive)
    coefficients[svm.support_] = svm.dual_coef_[0]
    return Machine(coefficients, float(svm.intercept_[0]))


def fit_one_against_rest(
    gram: np.ndarray, labels: np.ndarray, train: np.ndarray, penalty: float, balanced: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """(train, classes) coefficients and (classes,) biases. `labels` is (clips, classes), and read only at `train`."""
    training_gram = gram[train].take(train, axis=1).astype(float)
    machines = [fit_svm(training_gram, positive, penalty, balanced) for positive in labels[train].T]
    return np.column_stack([machine.coefficients for machine in machines]), np.array([each.bias for each in machines])


def decide(
    gram: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, penalty: float, balanced: bool = False
) -> np.ndarray:
    """(test, classes) decision values from one Gram matrix that serves all classes."""
    coefficients, biases = fit_one_against_rest(gram, labels, train, penalty, balanced)
    return gram[test].take(train, axis=1) @ coefficients + biases


def fit_linear(vectors: np.ndarray, positive: np.ndarray, penalty: float) -> Callable[[np.ndarray], np.ndarray]:
    """The decision function of the SVM on the (clips, d) vectors' inner products, without their whole Gram matrix.

    Clips outside the margin do not affect an SVM. So it is fitted on the likeliest support vectors, and the clips
    that then lie inside the margin are added until there are none.
    """
    likeness = vectors @ (positive @ vectors / max(positive.sum(), 1) - vectors.mean(axis=0)).astype(np.float32)
    hardest = np.argsort(np.where(positive, np.inf, -likeness), kind="stable")[:WORKING_SET]
    working, added = np.empty(0, int), np.union1d(hardest, np.flatnonzero(positive))
    gram = np.empty((0, 0))
    while len(added):
        new = vectors[added]
        across = new @ vectors[working].T
        gram = np.block([[gram, across.T], [across, new @ new.T]])
        working = np.concatenate([working, added])
        coefficients, bias = fit_svm(gram, positive[working], penalty)
        support = np.flatnonzero(coefficients)
        weights = coefficients[support] @ vectors[working[support]]
        margins = np.where(positive, 1, -1) * (vectors @ weights + bias)
        margins[working] = np.inf
        closest = np.argsort(margins, kind="stable")[:WORKING_SET]
        # Clips just outside the margin tend to cross it next, so they come along and save a round.
        added = closest[margins[closest] < 1.05] if margins[closest[0]] < 1 - MARGIN_TOLERANCE else closest[:0]
    return lambda others: others @ weights + bias
