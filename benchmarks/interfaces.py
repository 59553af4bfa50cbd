"""Every interface on a tiny input and on a large one, as whole processes.

    python benchmarks/interfaces.py FOLDER [--clips 3000]

FOLDER is a new working folder. The clips are generated, 64x48 and a second long, so that what is timed is the work
around extraction, which benchmarks/extraction.py covers. Recordings to label last a minute and an hour.
"""

import argparse
import os
import sys
from itertools import chain, cycle, islice
from pathlib import Path

import cv2
import numpy as np
from extraction import RATE, measure
from timing import header, row

from actionkernels.video.writing import write_video

CLASSES, TINY = 6, 24
SETTINGS = "{trajectories: {method: dt}, vocabulary: {descriptors: 20000}, best: {words: 16, baseline_words: 16}}"
LIBRARY = """
import sys, numpy as np, actionkernels as ak
y = np.arange(int(sys.argv[1])) % 6
X = list(np.random.default_rng(0).normal(y[:, None, None] / 3, 1, (len(y), 60, 20)))
ak.ActionClassifier(words=16, descriptors=20000).fit(X, y).predict(X)
"""


def action(label, rng):
    """A textured disc that slides over a scene, in a direction that goes by the class."""
    scene, disc = (cv2.resize(rng.integers(0, 256, (12, 16, 3), np.uint8), (64, 48)) for _ in range(2))
    angle = 2 * np.pi * label / CLASSES + rng.normal(0, 0.3)
    rows, columns = np.mgrid[:48, :64]
    for step in np.linspace(-9, 9, RATE):
        x, y = step * np.cos(angle), step * np.sin(angle)
        moved = cv2.warpAffine(disc, np.array([[1, 0, x], [0, 1, y]]), (64, 48))
        yield np.where((np.hypot(columns - 32 - x, rows - 24 - y) < 12)[..., None], moved, scene)


def costs(folder, clips, seconds):
    """By interface, the cost of one call."""
    folder.mkdir(parents=True)
    os.chdir(folder)
    rng = np.random.default_rng(0)
    Path("config.yaml").write_text(SETTINGS)
    for clip in range(clips):
        write_video(Path(f"clips/class{clip % CLASSES}/{clip}.avi"), action(clip % CLASSES, rng), RATE)
    loop = list(chain.from_iterable(action(label, rng) for label in range(CLASSES)))
    write_video(Path("recording.avi"), islice(cycle(loop), seconds * RATE), RATE)

    def command(line):
        return measure(sys.executable, "-m", "actionkernels", *line.split())

    run, predict = "run clips --cores 1 --quiet all", "predict results/clips/model.npz recording.avi"
    lines = ["--help", "check clips", run, f"{run} (nothing to do)", f"{run} --forcerun draw_figures"]
    lines += [f"{run} --forcerun write_report", predict, f"{predict} --timeline"]
    found = {f"`actionkernels {line}`": command(line.removesuffix("(nothing to do)")) for line in lines}
    return found | {"`ActionClassifier`: fit and predict on vectors": measure(sys.executable, "-c", LIBRARY, clips)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=3000)
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    costs(folder / "warm-up", TINY, 2)  # fills the compilation cache
    small, large = costs(folder / "small", TINY, 60), costs(folder / "large", arguments.clips, 3600)
    header("Interface", f"{TINY} clips, one minute: CPU s", "MB", f"{arguments.clips:,} clips, one hour: CPU s", "MB")
    for name in small:
        row(
            name,
            *(
                f"{value:.{digits}f}"
                for each in (small, large)
                for value, digits in ((each[name].cpu, 2), (each[name].megabytes, 0))
            ),
        )


if __name__ == "__main__":
    main()
