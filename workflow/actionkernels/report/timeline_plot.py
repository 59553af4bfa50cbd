"""A recording's labelled intervals above the probabilities that they came from."""

from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba

from actionkernels.files import atomic_path
from actionkernels.recognition.prediction import Interval, merge_intervals
from actionkernels.report.drawing import figure_bytes, figure_style, titled_figure


def write_timeline_plot(path: Path, title: str, classes: list[str], windows: list[Interval]) -> None:
    """One row a label: shading is the window's probability, and a bar marks where the label was given."""
    given = [(each, label) for each in merge_intervals(windows) for label in filter(None, each.label.split("|"))]
    rows = list(dict.fromkeys([*classes, *(label for _, label in given)]))
    shades = np.zeros((len(rows), len(windows)))
    for column, window in enumerate(windows):
        if window.probabilities is not None:
            shades[: len(classes), column] = window.probabilities
    with figure_style([title, *rows]):
        note = "Bars: the label given. Shading: each window's probability."
        figure = titled_figure(title, note, 9, 0.7 + 0.3 * max(len(rows), 4))
        axes = figure.add_subplot()
        edges = [0, *(window.end for window in windows)]
        mesh = axes.pcolormesh(edges, np.arange(len(rows) + 1) - 0.5, shades, cmap="Blues", vmin=0, vmax=1)
        bars = [rows.index(label) for _, label in given]
        starts, ends = ([getattr(each, side) for each, _ in given] for side in ("start", "end"))
        axes.hlines(bars, starts, ends, color=to_rgba("darkorange"), linewidth=5)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlabel="Seconds", ylim=(len(rows) - 0.5, -0.5))
        axes.grid(False)
        figure.colorbar(mesh, label="Probability", pad=0.02)
        content = figure_bytes(figure, "png")
    with atomic_path(path) as partial:
        partial.write_bytes(content)
