import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from actionkernels.errors import UserError
from actionkernels.evaluation.scorecard import Scorecard
from actionkernels.report import class_plots, score_plots
from actionkernels.report.drawing import figure_bytes, figure_style
from actionkernels.report.figures import write_figures
from made_up_outcomes import ODD_LABELS, made_up_outcome, made_up_table

# A missing glyph and a collapsed layout are only warnings.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def style(tmp_path):
    """Keeps text as text in SVG, and asks for the mathematics that labels must never get."""
    path = tmp_path / "journal.mplstyle"
    path.write_text("svg.fonttype: none\ntext.usetex: True\ntext.parse_math: True\nfont.family: serif\n")
    return path


def texts(path):
    return [element.text for element in ElementTree.parse(path).findall(".//{*}text")]


def test_each_study_gets_its_figures_and_each_figure_its_marks(tmp_path, style):
    table = made_up_table("demo", origin="demo", expected_clips=99)
    outcomes = [
        made_up_outcome(table, "sequence_kernels", {"cbe/lk": 1, "gmme/tfk": 2, "new": 1}),
        made_up_outcome(table, "pooling", {"m8/bow": 1, "m8/boh1": 1, "m8/boh2": 2, "new": 1}),
    ]
    written = write_figures(outcomes, tmp_path / "figures", style, ["svg"])
    assert [path.stem.removeprefix("demo_") for path in written] == [
        *("sequence_kernels_comparison", "sequence_kernels_confusion"),
        *("pooling_comparison", "pooling_occupancy", "pooling_confusion"),
    ]
    for path in written:
        assert "Demo (synthetic, part: 30 of 99 clips)" in " ".join(texts(path))
        assert ("new" in texts(path)) == ("comparison" in path.name)


@pytest.mark.parametrize("multilabel", [False, True])
def test_odd_labels_are_drawn_as_they_are(tmp_path, style, multilabel):
    labels = [*ODD_LABELS, r"$\bad$", "_under", "걷기"]
    outcome = made_up_outcome(made_up_table(classes=labels, multilabel=multilabel))
    by_class = write_figures([outcome], tmp_path, style, ["png", "svg"])[-1]
    assert by_class.name == ("toy_best_average_precision.svg" if multilabel else "toy_best_confusion.svg")
    assert set(labels) <= set(texts(by_class))


def test_another_process_writes_the_same_bytes(tmp_path, request):
    code = f"""
import sys; from pathlib import Path
sys.path.insert(0, {str(request.path.parents[1])!r})
from made_up_outcomes import *
from actionkernels.report.figures import write_figures
write_figures([made_up_outcome(made_up_table())], Path(sys.argv[1]), formats=["png", "pdf", "svg"])
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "second"], check=True)
    for path in write_figures([made_up_outcome(made_up_table())], tmp_path, formats=["png", "pdf", "svg"]):
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes(), path.name


def test_markers_and_lines_stand_at_the_scores():
    card = Scorecard(made_up_outcome(made_up_table(), "sequence_kernels", {"cbe/lk": 0.5, "cbe/hk": 2}))
    (axes,) = score_plots.kernel_comparison(card).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["LK", "HK"]
    for row, method in enumerate(card.methods):
        value, low, high = card.score(method)
        np.testing.assert_allclose(axes.lines[0].get_xydata()[row], [value, row])
        np.testing.assert_allclose(axes.collections[0].get_segments()[row], [[low, row], [high, row]])


@pytest.mark.parametrize("classes", [[f"Class{i}" for i in range(50)], ["a long description " * 4, "b"]])
def test_confusion_labels_fit_the_figure_and_do_not_overlap(classes):
    card = Scorecard(made_up_outcome(made_up_table(classes=classes, repeats=1)))
    with figure_style(classes):
        figure = class_plots.confusion_matrix(card)
        figure_bytes(figure, "png")
        boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
        assert figure.get_tightbbox().padded(-0.01).min.min() >= 0
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_wrong_style_is_named(tmp_path):
    with pytest.raises(UserError, match="glossy"):
        write_figures([made_up_outcome(made_up_table())], tmp_path, style="glossy")
    assert not list(tmp_path.iterdir())
