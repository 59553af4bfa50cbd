import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from actionkernels.evaluation import metrics

SEEDS = st.integers(0, 10_000)


def class_mean_accuracy(truth, decisions):
    return metrics.sampled_class_mean_accuracy(truth, decisions, metrics.Samples.once(len(truth))).item()


def single_label(seed, clips=60, classes=4):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(clips) % classes + (np.arange(clips) < 7)) % classes
    truth = np.eye(classes, dtype=bool)[labels]
    decisions = truth + random.normal(size=truth.shape)
    decisions[:3] = -np.inf
    predicted = np.where(np.arange(clips) < 3, classes, decisions.argmax(axis=1))
    return truth, decisions, labels, predicted


@given(SEEDS)
def test_single_label_scores_equal_scikit_learns(seed):
    truth, decisions, labels, predicted = single_label(seed)
    precision, recall, _, _ = oracle.precision_recall_fscore_support(labels, predicted, labels=range(4), average=None)
    assert metrics.accuracy(truth, decisions) == pytest.approx(oracle.accuracy_score(labels, predicted))
    assert class_mean_accuracy(truth, decisions) == pytest.approx(recall.mean())
    ours = metrics.precision_and_recall(truth, metrics.predicted_labels(decisions, multilabel=False))
    np.testing.assert_allclose(ours, [precision, recall])
    np.testing.assert_equal(metrics.confusion_counts(truth, decisions), oracle.confusion_matrix(labels, predicted)[:4])


@given(SEEDS)
def test_average_precision_equals_scikit_learns_with_ties_and_unlabelled_clips(seed):
    random = np.random.default_rng(seed)
    truth = random.random((80, 5)) < 0.3
    decisions = (truth + random.normal(size=truth.shape)).round(1)
    decisions[:6] = -np.inf
    expected = oracle.average_precision_score(truth, np.maximum(decisions, -99), average=None)
    np.testing.assert_allclose(metrics.average_precisions(truth, decisions), expected)
    assert metrics.mean_average_precision(truth, decisions) == pytest.approx(expected.mean())


@pytest.mark.parametrize("name", ["accuracy", "class_mean_accuracy", "mean_average_precision"])
@given(SEEDS)
def test_a_reweighting_scores_like_repeating_the_clips(name, seed):
    truth, decisions, _, _ = single_label(seed)
    random = np.random.default_rng(seed)
    groups, counts = np.arange(60) // 3, random.poisson(0.4, (20, 4))
    counts[0] += 1
    metric = getattr(metrics, f"sampled_{name}")
    sampled = metric(truth, decisions, metrics.Samples(groups, counts.astype(np.float32)))
    for score, column in zip(sampled, counts.T, strict=True):
        rows = np.repeat(np.arange(60), column[groups])
        assert score == pytest.approx(metric(truth[rows], decisions[rows], metrics.Samples.once(len(rows))).item())


def test_a_class_without_test_clips_is_left_out_of_the_means():
    truth = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 0]], bool)
    decisions = np.array([[3.0, 0, 0], [0, 2, 0], [0, 1, 5]])
    assert class_mean_accuracy(truth, decisions) == 0.75
    assert metrics.mean_average_precision(truth, decisions) == 1


def test_error_margins():
    truth = np.array([[1, 0], [1, 0], [1, 0], [1, 0], [0, 0]], bool)
    decisions = np.array([[1, 0], [-1, 2], [-np.inf, 1], [-np.inf, -np.inf], [0.5, -1]])
    np.testing.assert_equal(metrics.error_margins(truth, decisions), [0, 3, np.nan, np.nan, 0.5])
