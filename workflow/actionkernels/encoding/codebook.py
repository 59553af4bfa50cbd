"""k-means, and the search for a descriptor's nearest words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actionkernels.compiling import compiled, vectorised
from actionkernels.parallel import ordered_map, spans

ROWS_AT_ONCE = 1024  # the scores of this many rows stay in cache between the product and the search
MAX_ITERATIONS = 25


@compiled
def largest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `count` largest scores, largest first."""
    columns = np.zeros((len(scores), count), np.int32)
    values = np.full((len(scores), count), -np.inf, np.float32)
    for row in range(len(scores)):
        bar = values[row, count - 1]
        for column in range(scores.shape[1]):
            score = scores[row, column]
            if score > bar:
                place = count - 1
                while place > 0 and values[row, place - 1] < score:
                    values[row, place] = values[row, place - 1]
                    columns[row, place] = columns[row, place - 1]
                    place -= 1
                values[row, place] = score
                columns[row, place] = column
                bar = values[row, count - 1]
    return columns, values


@dataclass(frozen=True)
class Codebook:
    centres: np.ndarray  # (K, d) float32

    @cached_property
    def _about_origin(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Expanding |x - c|^2 in float32 is only accurate near the origin.
        origin = self.centres.mean(axis=0)
        centres = self.centres - origin
        return origin, np.ascontiguousarray(centres.T), np.einsum("kd,kd->k", centres, centres) / 2

    def nearest(self, x: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The (n, count) nearest words of the (n, d) rows, nearest first, and their Euclidean distances."""
        origin, centres, half_squares = self._about_origin
        words = np.empty((len(x), count), np.int32)
        distances = np.empty((len(x), count), np.float32)
        for rows in spans(len(x), ROWS_AT_ONCE):
            centred = x[rows] - origin
            scores = centred @ centres
            scores -= half_squares
            if count == 1:
                words[rows] = scores.argmax(axis=1, keepdims=True)
                best = np.take_along_axis(scores, words[rows], axis=1)
            else:
                words[rows], best = largest(scores, count)
            distances[rows] = np.einsum("nd,nd->n", centred, centred)[:, None] - 2 * best
        return words, np.sqrt(np.maximum(distances, 0))


def assign(codebook: Codebook, x: np.ndarray, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's (n,) nearest word and distance to it."""
    pieces = ordered_map(lambda rows: codebook.nearest(x[rows]), spans(len(x), 8 * ROWS_AT_ONCE), threads)
    words, distances = zip(*pieces, strict=True)
    return np.concatenate(words)[:, 0], np.concatenate(distances)[:, 0]


def seed_centres(x: np.ndarray, words: int, random: np.random.Generator, threads: int = 1) -> np.ndarray:
    """k-means++: each centre is a row drawn in proportion to its squared distance from the centres so far.

    Refreshing every distance after every draw would read all rows K times. Instead, rows are proposed by stale
    distances and accepted with probability current / stale, which gives the same distribution.
    """
    chosen = [random.integers(len(x))]
    stale = np.full(len(x), np.inf)
    refreshed = 0
    while len(chosen) < words:
        stale = np.minimum(stale, assign(Codebook(x[chosen[refreshed:]]), x, threads)[1].astype(float) ** 2)
        stale[chosen] = 0
        refreshed = len(chosen)
        if not stale.any():
            return x[np.resize(chosen, words)]
        proposals = random.choice(len(x), size=min(8 * refreshed, 256), p=stale / stale.sum())
        current = stale[proposals]
        for index, row in enumerate(proposals):
            if len(chosen) < words and random.random() * stale[row] < current[index]:
                chosen.append(row)
                current = np.minimum(current, np.square(x[proposals] - x[row]).sum(axis=1))
    return x[chosen]


@vectorised
def _move_rows(x: np.ndarray, before: np.ndarray, after: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(x)):
        if before[row] != after[row]:
            source, target = sums[before[row]], sums[after[row]]
            for column in range(x.shape[1]):
                source[column] -= x[row, column]
            for column in range(x.shape[1]):
                target[column] += x[row, column]


def fit_codebook(x: np.ndarray, words: int, seed: int, iterations: int = MAX_ITERATIONS, threads: int = 1) -> Codebook:
    """Lloyd's k-means on (n, d) float32 rows. A word that loses all its members stays where it is."""
    centres = seed_centres(x, words, np.random.default_rng(seed), threads)
    members = np.full(len(x), words, np.int32)  # the spare last row of `sums` stands for "no word yet"
    sums = np.zeros((words + 1, x.shape[1]))
    for _ in range(iterations):
        previous, members = members, assign(Codebook(centres), x, threads)[0]
        if np.array_equal(previous, members):
            break
        _move_rows(x, previous, members, sums)
        counts = np.bincount(members, minlength=words)[:, None]
        centres = np.where(counts > 0, sums[:words] / np.maximum(counts, 1), centres).astype(np.float32)
    return Codebook(centres)
