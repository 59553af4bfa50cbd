"""From descriptors to Gram matrices and labels, along the path that the workflow takes."""

from pkgutil import resolve_name

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import literal
from actionkernels.encoding.alignment import RIDGE
from actionkernels.encoding.sampling import Sample
from actionkernels.evaluation.folds import Split, judge_moving_clips
from actionkernels.kernels import blocks
from actionkernels.kernels.products import unit_diagonal
from actionkernels.kernels.segment_level import slpsk
from actionkernels.recognition import pooling_study, sequence_study, studies
from actionkernels.recognition.classifiers import cached_classifier
from actionkernels.recognition.slpsk import Slpsk

TIME = {"width": 0.25, "centre_width": None}
MIXTURE = literal.random_mixture(np.random.default_rng(0), words=6, width=12)
METHODS = studies.sequence_kernel_methods(TIME)
NO_VALIDATION = np.empty(0, int)


def encode(clips, candidates=6):
    vocabulary = {"centres": MIXTURE.means, **MIXTURE.arrays()}
    return [*map(sequence_study.encoder(vocabulary, window=30, stride=15, time=TIME, candidates=candidates), clips)]


def gram_of(kernel, encoded):
    arrays = [each[kernel.encoding] for each in encoded]
    if kernel.function:
        return resolve_name(f"actionkernels.kernels.{kernel.function}")(arrays, **kernel.options)
    return unit_diagonal(blocks.packed_gram([arrays]))


def slpsk_of(clips, encoded):
    return Slpsk(
        MIXTURE,
        lambda: ((n, each["gmme/clip"], each["slpsk/first_moments"]) for n, each in enumerate(encoded)),
        lambda: ((n, clips[n], each["slpsk/words"], each["slpsk/gaps"]) for n, each in enumerate(encoded)),
        relevance=16,
    )


def labelled_clips(count, seed=1):
    rng = np.random.default_rng(seed)
    classes = np.arange(count) % 3
    shifts = np.random.default_rng(9).normal(0, 0.5, (3, 12))
    clips = [literal.random_clip(rng, MIXTURE, 200, rng.integers(18, 110), shifts[label]) for label in classes]
    return clips, np.eye(3, dtype=bool)[classes]


def histogram(x, encoding):
    if encoding == "gmme":
        return literal.posteriors(x, MIXTURE).sum(axis=0)
    return np.bincount(cdist(x, MIXTURE.means).argmin(axis=1), minlength=6)


def literal_gram(method, clips):
    encoding, name = method.split("/")
    bases = {"lk": literal.linear, "hk": literal.hellinger, "hik": literal.intersection}
    vector = (lambda x: literal.fisher(x, MIXTURE)) if encoding == "fisher" else (lambda x: histogram(x, encoding))
    if name in bases:
        return literal.gram(bases[name], [vector(clip.values()) for clip in clips])
    if name.endswith("tfk"):
        base = (bases | {"tfk": literal.linear, "ifk": np.dot})[name.split("_")[0]]
        return literal.gram(literal.time_flexible(base), [[*map(vector, literal.windows(clip))] for clip in clips])
    digit = int(name[-1])
    kernel, count = (literal.pyramid_match(digit), 8) if "slpmk" in name else (literal.segment_sum, 2**digit)
    return literal.gram(kernel, [np.array([*map(vector, literal.segments(clip, count))]) for clip in clips])


@pytest.mark.parametrize("method", [each for each in METHODS if len(each.kernels) == 1], ids=lambda each: each.id)
def test_cached_kernel_equals_the_paper_from_descriptors_on(method):
    clips = labelled_clips(6)[0]
    gram = gram_of(method.kernels[0], encode(clips))
    np.testing.assert_allclose(gram, literal_gram(method.id, clips), atol=2e-3 if "fisher" in method.id else 1e-4)
    assert np.linalg.eigvalsh(gram)[0] > -1e-5


@pytest.mark.parametrize(
    ("invert", "tolerance"),
    [
        (lambda matrix: np.linalg.inv(matrix + RIDGE * np.trace(matrix) / 12 * np.eye(12)), 1e-4),
        (np.linalg.pinv, 1e-4),
    ],
    ids=["ridge", "pseudo-inverse"],
)
def test_slpsk_equals_the_paper(invert, tolerance):
    clips, labels = labelled_clips(12)
    train, test = np.arange(9), np.arange(9, 12)
    maps = list(slpsk_of(clips, encode(clips)).maps(Split(labels, train, test)))
    assert len(maps) == 9
    for label, digit, training, testing in maps:
        expected = literal.slpsk(clips, labels[:, label], train, MIXTURE, 2**digit, invert)
        gram = slpsk(np.vstack([training, testing]))
        np.testing.assert_allclose(gram, expected, atol=tolerance)
        np.testing.assert_allclose(slpsk(testing, training), gram[9:, :9], atol=1e-5)
        assert np.linalg.eigvalsh(gram)[0] > -1e-5 * np.linalg.eigvalsh(gram)[-1]


def test_slpsk_is_the_same_in_several_passes_and_close_with_few_candidates(monkeypatch):
    clips, labels = labelled_clips(12)
    split = Split(labels, np.arange(9), np.arange(9, 12))
    exact = slpsk_of(clips, encode(clips))(split, [100])
    few = slpsk_of(clips, encode(clips, candidates=4))(split, [100])
    monkeypatch.setattr("actionkernels.recognition.slpsk.SLPSK_BYTES", 1)
    by_class = slpsk_of(clips, encode(clips))(split, [100])
    for method in exact:
        np.testing.assert_allclose(by_class[method], exact[method], atol=5e-3)
        np.testing.assert_allclose(few[method], exact[method], atol=5e-3)


def classifiers(clips):
    encoded = encode(clips)
    sample = Sample(labelled_clips(1, seed=5)[0][0].values(), np.zeros(12))
    vocabulary = pooling_study.fit_vocabulary(sample, words=[16], seed=0)
    pool = pooling_study.encoder(vocabulary, shells=[2], neighbours=10, softness=100, dimension=None)
    encoded = [each | pool(clip) for each, clip in zip(encoded, clips, strict=True)]
    cached = [method for method in [*METHODS, *studies.pooling_methods([16], [2])] if method.kernels]
    grams = {
        kernel.id: gram_of(kernel, encoded)
        for method in cached
        if len(method.kernels) == 1
        for kernel in method.kernels
    }
    return [
        slpsk_of(clips, encoded),
        *(cached_classifier(each.id, each.rule, [grams[kernel.id] for kernel in each.kernels]) for each in cached),
    ]


def held_out(all_classifiers, labels, moving, folds):
    decisions = {}
    for fold in np.unique(folds):
        split = Split(labels, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for classify in all_classifiers:
            for method, verdict in judge_moving_clips(classify, split, moving, NO_VALIDATION, 100).items():
                decisions.setdefault(method, np.zeros(labels.shape))[split.test] = verdict.decisions
    return decisions


def test_permuted_labels_score_at_chance_for_every_method():
    clips, labels = labelled_clips(150)
    all_classifiers, folds = classifiers(clips), np.arange(150) // 75

    def accuracies(truth):
        decisions = held_out(all_classifiers, truth, np.ones(150, bool), folds)
        return {method: truth[np.arange(150), each.argmax(axis=1)].mean() for method, each in decisions.items()}

    real, permuted = accuracies(labels), accuracies(np.random.default_rng(0).permutation(labels))
    assert len(permuted) == len(METHODS) + 5
    assert min(real[method] for method in ("gmme/slpsk1", "gmme/slpsk3", "fisher/slfk1")) > 0.9
    three_deviations = 3 * np.sqrt(2 / 9 / 150)
    assert {method for method, score in permuted.items() if abs(score - 1 / 3) > three_deviations} == set()


def test_a_clip_without_trajectories_gets_no_label_and_changes_no_other():
    clips, labels = labelled_clips(13)
    clips[-1] = literal.clip_of(np.empty((0, 12)), np.empty(0), 40)
    folds, moving = np.arange(13) % 2, np.arange(13) < 12
    with_it = held_out(classifiers(clips), labels, moving, folds)
    without = held_out(classifiers(clips[:-1]), labels[:-1], moving[:-1], folds[:-1])
    for method, decisions in with_it.items():
        assert (decisions[-1] == -np.inf).all()
        np.testing.assert_array_equal(decisions[:-1].argmax(axis=1), without[method].argmax(axis=1))
        np.testing.assert_allclose(decisions[:-1], without[method], atol=0.02)
