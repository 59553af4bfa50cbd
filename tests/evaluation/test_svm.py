import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from actionkernels.evaluation import svm
from actionkernels.evaluation.folds import Split, judge_moving_clips


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=300)
    vectors = (rng.normal(size=(4, 30))[classes] * 0.5 + rng.normal(size=(300, 30))).astype(np.float32) / 6
    return vectors, np.eye(4, dtype=bool)[classes], np.arange(240), np.arange(240, 300)


@pytest.mark.parametrize("balanced", [False, True])
def test_decisions_equal_scikit_learns_one_against_the_rest(problem, balanced):
    vectors, labels, train, test = problem
    theirs = OneVsRestClassifier(SVC(C=3, kernel="linear", class_weight="balanced" if balanced else None))
    expected = theirs.fit(vectors[train], labels[train]).decision_function(vectors[test])
    np.testing.assert_allclose(svm.decide(vectors @ vectors.T, labels, train, test, 3, balanced), expected, atol=0.01)


def test_a_small_working_set_finds_the_same_machine(problem, monkeypatch):
    vectors, labels, train, test = problem
    monkeypatch.setattr(svm, "WORKING_SET", 8)
    expected = SVC(C=3, kernel="linear").fit(vectors[train], labels[train, 0]).decision_function(vectors[test])
    np.testing.assert_allclose(svm.fit_linear(vectors[train], labels[train, 0], 3)(vectors[test]), expected, atol=0.01)


def test_a_class_without_training_clips_is_never_predicted(problem):
    vectors, labels, train, test = problem
    decisions = svm.decide(vectors @ vectors.T, labels, train[~labels[train, 2]], test, 100)
    assert (decisions[:, 2] == -np.inf).all()
    assert np.isfinite(np.delete(decisions, 2, axis=1)).all()


def test_validation_clips_choose_c_and_no_test_label_reaches_the_classifier(problem):
    _, labels, train, test = problem
    calls = []

    def classify(split, penalties):
        calls.append((split, penalties))
        return {"method": np.array([labels[split.test] * (1.0 if C == 10 else -1.0) for C in penalties])}

    verdict = judge_moving_clips(classify, Split(labels, train, test), np.ones(300, bool), train[200:], 100)["method"]
    (inner, _), (outer, final_penalties) = calls
    assert verdict.choices == {"C": 10} and final_penalties == [10]
    assert (inner.train.tolist(), inner.test.tolist()) == ([*range(200)], [*range(200, 240)])
    assert outer.train.tolist() == train.tolist()
    assert not inner.labels[200:].any() and not outer.labels[test].any()
