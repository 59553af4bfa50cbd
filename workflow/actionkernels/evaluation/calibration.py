"""From SVM decision values to probabilities, fitted on held-out clips."""

from typing import NamedTuple

import numpy as np

_STEEPEST = 50.0


class Calibration(NamedTuple):
    """softmax(slope * decisions); with several labels a clip, sigmoid(slope * decision + intercept) for each class."""

    multilabel: bool
    slope: float = 3.0  # for want of held-out clips: a decision on the margin is then about 95% sure
    intercept: float = 0.0

    def log_probabilities(self, decisions: np.ndarray) -> np.ndarray:
        logits = self.slope * decisions.astype(float) + self.intercept
        if self.multilabel:
            return -np.logaddexp(0, -logits)
        return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)

    def probabilities(self, decisions: np.ndarray) -> np.ndarray:
        return np.exp(self.log_probabilities(decisions))


def calibrate(truth: np.ndarray, decisions: np.ndarray, multilabel: bool) -> tuple[Calibration, float]:
    """The calibration with the least log loss, and that loss.

    As in Platt's method the targets stop short of 0 and 1, so that a few clips without an error do not promise
    certainty. Classes that a clip's fold never trained are left out.
    """
    from scipy.optimize import minimize

    possible = np.isfinite(decisions)
    usable = possible.any(axis=1) if multilabel else (truth & possible).any(axis=1)
    truth, decisions, possible = truth[usable], decisions[usable], possible[usable]
    if not len(truth):
        return Calibration(multilabel), np.inf
    doubt = 1 / (len(truth) + 2)
    if multilabel:
        targets = np.where(truth, 1 - doubt, doubt)
    else:
        targets = np.where(truth, 1 - doubt, doubt / np.maximum(possible.sum(axis=1, keepdims=True) - 1, 1))

    def loss(parameters: np.ndarray) -> float:
        logs = Calibration(multilabel, *parameters).log_probabilities(decisions)[possible]
        total = targets[possible] @ logs
        if multilabel:  # log(1 - p) = log p - logit
            total += (1 - targets[possible]) @ (logs - parameters[0] * decisions[possible] - parameters[1])
        return -total / len(truth)

    bounds = [(1e-3, _STEEPEST), (-_STEEPEST, _STEEPEST)][: 1 + multilabel]
    best = minimize(loss, np.array([3.0, 0.0])[: 1 + multilabel], bounds=bounds)
    return Calibration(multilabel, *best.x.tolist()), float(best.fun)


def uncertainty_threshold(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The top probability under which a label is better withheld: where those kept are most right less wrong.

    It lies halfway between the last label kept and the first withheld, or chance if all are kept.
    """
    confidence = probabilities.max(axis=1)
    order = np.argsort(-confidence, kind="stable")
    correct = truth[order, probabilities[order].argmax(axis=1)]
    levels = np.append(confidence[order], min(1 / truth.shape[1], confidence.min()))
    last = np.cumsum(np.where(correct, 1, -1)).argmax()
    return float(levels[last : last + 2].mean())
