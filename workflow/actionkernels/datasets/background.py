"""Turns the stretches of annotated recordings that have no label into a class of their own."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from actionkernels.datasets.checks import collect
from actionkernels.datasets.sheets import Entry
from actionkernels.datasets.table import Recording


def background_entries(entries: list[Entry], recordings: dict[str, Recording], label: str) -> Iterator[Entry]:
    """Pieces about as long as the median clip. Each takes the group and split of the interval before it."""

    def span(entry: Entry) -> tuple[float, float]:
        return entry.start or 0.0, entry.end or recordings[entry.path].seconds

    length = median(end - start for start, end in map(span, entries)) if entries else 0
    if length <= 0:
        return

    def pieces(neighbour: Entry, start: float, end: float) -> Iterator[Entry]:
        count = round((end - start) / length)
        for index in range(count):
            low, high = (round(start + (end - start) * step / count, 3) for step in (index, index + 1))
            yield replace(neighbour, where="background", labels=(label,), start=max(low, start), end=min(high, end))

    for together in collect(entries, lambda entry: recordings[entry.path].digest):
        together.sort(key=span)
        previous, reach = together[0], 0.0
        for entry in together:
            yield from pieces(previous, reach, span(entry)[0])
            previous, reach = entry, max(reach, span(entry)[1])
        yield from pieces(previous, reach, recordings[previous.path].seconds)
