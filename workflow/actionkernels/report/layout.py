"""Which score stands where in the tables, whatever their format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from actionkernels.evaluation.intervals import Estimate
from actionkernels.evaluation.scorecard import Scorecard
from actionkernels.report.captions import METRIC_NAMES, conditions, marked_title
from actionkernels.report.names import KERNEL_KINDS, KernelId, PoolingId, method_name

_KERNEL_TITLES = ("Kernels on the whole clip", "Sequence kernels", "Sums of a sequence kernel and a whole-clip kernel")
_TITLES = {"pooling": "Pooling of visual words", "best": "Recognisers"}


class Cell(NamedTuple):
    score: Estimate
    leads: bool  # no score in its column is higher


class Row(NamedTuple):
    method: str
    labels: tuple[str, ...]
    cells: list[Cell | None]  # None where the method did not run on the dataset
    starts_block: bool


@dataclass(frozen=True)
class ScoreTable:
    name: str  # of its files
    title: str
    headings: tuple[str, ...]  # of the rows' labels
    cards: list[Scorecard]  # one for each column of scores
    rows: list[Row]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """The dataset and the metric of each column of scores."""
        return [(marked_title(card.table), METRIC_NAMES[card.metric]) for card in self.cards]

    def caption(self, intervals: bool = True) -> str:
        metrics = " or ".join(dict.fromkeys(metric for _, metric in self.columns))
        spread = ", with 95% bootstrap intervals over groups" if intervals else ""
        datasets = [f"{marked_title(card.table)}: {conditions(card.outcome)}." for card in self.cards]
        return " ".join([f"{self.title}: {metrics} in percent{spread}.", *datasets])


def score_tables(cards: Sequence[Scorecard]) -> list[ScoreTable]:
    """The tables of the studies that are present, with methods in the order of their first appearance."""
    tables = []
    for study in dict.fromkeys(card.outcome.study for card in cards):
        columns = [card for card in cards if card.outcome.study == study]
        methods = list(dict.fromkeys(method for card in columns for method in card.methods))
        if study == "sequence_kernels":
            tables += _kernel_tables(columns, methods)
        elif study == "pooling":
            labels = {method: _pooling_labels(PoolingId.parse(method)) for method in methods}
            tables.append(_table(study, _TITLES[study], ("Words", "Pooling", "Bins"), columns, labels))
        else:
            labels = {method: (method_name(study, method, methods),) for method in methods}
            tables.append(_table(study, _TITLES.get(study, study), ("Method",), columns, labels))
    return tables


def _kernel_tables(cards: list[Scorecard], methods: list[str]) -> list[ScoreTable]:
    ids = {method: KernelId.parse(method) for method in methods}
    tables = []
    for number, (kind, title) in enumerate(zip(KERNEL_KINDS, _KERNEL_TITLES, strict=True), start=1):
        labels: dict[str, tuple[str, ...]] = {
            method: (parts.encoding_name, parts.kernel_name) for method, parts in ids.items() if parts.kind == kind
        }
        if labels:
            tables.append(_table(f"table{number}", title, ("Encoding", "Kernel"), cards, labels))
    return tables


def _pooling_labels(parts: PoolingId) -> tuple[str, ...]:
    return str(parts.words or ""), parts.pooling_name, str(parts.bins or "")


def _table(
    name: str, title: str, headings: tuple[str, ...], cards: list[Scorecard], labels: dict[str, tuple[str, ...]]
) -> ScoreTable:
    columns = [_column(card, list(labels)) for card in cards]
    rows: list[Row] = []
    for method, texts in labels.items():
        starts_block = len(headings) > 1 and bool(rows) and rows[-1].labels[0] != texts[0]
        rows.append(Row(method, texts, [column.get(method) for column in columns], starts_block))
    return ScoreTable(name, title, headings, cards, rows)


def _column(card: Scorecard, methods: list[str]) -> dict[str, Cell]:
    scores = {method: card.score(method) for method in methods if method in card.outcome.decisions}
    highest = max((score.value for score in scores.values()), default=0)
    return {method: Cell(score, score.value == highest) for method, score in scores.items()}
