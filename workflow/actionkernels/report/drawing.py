"""What all figures share: style, fonts, titles and reproducible files."""

import io
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from actionkernels.errors import UserError
from actionkernels.evaluation.scorecard import Scorecard
from actionkernels.report.captions import conditions, marked_title, sentence
from actionkernels.report.fonts import fallback_families

# Each format, with the metadata that keeps the date out of its files.
FORMATS: dict[str, dict[str, None] | None] = {
    "png": None,
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "jpg": None,
    "tiff": None,
}
PAGE_WIDTH = 6.5  # inches
FONT_SIZE = 8  # points; a style with larger text gets a larger figure

_HOUSE_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    # Okabe and Ito's colours, which colour-blind readers can tell apart.
    "axes.prop_cycle": cycler(color=["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]),
    "grid.color": "#dddddd",
    "grid.linewidth": 0.5,
    "image.cmap": "Blues",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "figure.titlesize": "large",
    "figure.dpi": 200,
    "pdf.fonttype": 42,  # many publishers refuse Type 3 fonts
}
_ALWAYS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.hashsalt": "actionkernels",
}


@contextmanager
def figure_style(texts: Iterable[str], style: str | Path = "default") -> Iterator[None]:
    """Draw and save figures in here. `style` goes on top of ours; `texts`, the user's, are drawn as they are."""
    with matplotlib.style.context(["default", _HOUSE_STYLE]):
        if style != "default":
            try:
                matplotlib.style.use(style)
            except OSError as error:
                known = ", ".join(matplotlib.style.available)
                raise UserError(f"The figure style '{style}' is neither a file nor one of: default, {known}") from error
        rcParams.update(_ALWAYS)
        if fallbacks := fallback_families(texts):
            # Only Type 3 embeds every kind of font validly.
            rcParams.update({"font.family": [*rcParams["font.family"], *fallbacks], "pdf.fonttype": 3})
        yield


def titled_figure(title: str, note: str, width: float, height: float) -> Figure:
    """A figure with `height` inches left between a title above and a note in small print below."""
    scale = rcParams["font.size"] / FONT_SIZE
    titles, notes = _wrapped(title, 1.2 * FONT_SIZE, width), _wrapped(note, FONT_SIZE / 1.2, width)
    height += 0.18 * len(titles) + 0.12 * len(notes)
    figure = Figure(figsize=(width * scale, height * scale), layout="constrained")
    figure.suptitle("\n".join(titles), x=0.01, ha="left")
    figure.supxlabel("\n".join(notes), x=0.01, ha="left", fontsize="small", alpha=0.8)
    return figure


def outcome_figure(card: Scorecard, subject: str, note: str, width: float, height: float) -> Figure:
    """A figure that says by itself which data it shows, and under which conditions."""
    title = f"{marked_title(card.table)}: {subject}"
    return titled_figure(title, f"{note} {sentence(conditions(card.outcome))}", width, height)


def text_width(text: str, points: float) -> float:
    """In inches."""
    font = font_manager.FontProperties(size=points)
    return text_to_path.get_text_width_height_descent(text.replace("\n", " "), font, ismath=False)[0] / 72


def figure_bytes(figure: Figure, file_format: str) -> bytes:
    """The same figure always gives the same bytes."""
    if engine := figure.get_layout_engine():
        # Laying out takes longer than drawing, so it is done once for all formats.
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, metadata=FORMATS[file_format])
    return buffer.getvalue()


def _wrapped(text: str, points: float, width: float) -> list[str]:
    return textwrap.wrap(text, max(1, int(0.92 * width * len(text) / max(text_width(text, points), 0.1))))
