"""Our rows against those of Wang and Schmid's programs, on real video."""

import numpy as np
import pytest

from actionkernels.trajectories import tracking
from actionkernels.trajectories.extraction import extract
from actionkernels.trajectories.settings import HEADER_COLUMNS, TrackSettings
from literal_trajectories import matched

BOXING, BIKING, STREET = "kth/person01_boxing_d1_uncomp.avi", "odd/v_biking_01_01.mpg", "odd/street_720x404.avi"
FLAGS = {"length": 10, "stride": 4, "patch": 25, "space_cells": 3, "time_cells": 4, "levels": 3}

# The least share of rows matched, the most that their number may differ, and the least mean cosine of each block.
EXACT = 0.99, 0.01, dict.fromkeys(["shape", "hog", "hof", "mbhx", "mbhy"], 0.9999)
STILL_CAMERA = 0.99, 0.01, {"hog": 0.9999, **dict.fromkeys(["shape", "hof", "mbhx", "mbhy"], 0.999)}
MOVING_CAMERA = 0.93, 0.1, {"hog": 0.9999, "hof": 0.94, "mbhx": 0.99, "mbhy": 0.99}


def original_rows(path):
    if path.suffix == ".gz":
        return np.loadtxt(path)
    with np.load(path) as arrays:
        return np.hstack([arrays["header"], arrays["descriptor"]])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("output", "video", "frames", "flags", "levels"),
    [
        ("person01_boxing_d1.dt.txt.gz", BOXING, (0, None), {}, EXACT),
        ("person01_boxing_d1.dt.flags.npz", BOXING, (7, 60), FLAGS, EXACT),
        ("street_720x404.dt.E22.npz", STREET, (0, 22), {}, EXACT),
        ("v_biking_01_01.dt.E29.npz", BIKING, (0, 29), {}, EXACT),
        ("person01_boxing_d1.idt.txt.gz", BOXING, (0, None), {}, STILL_CAMERA),
        ("v_biking_01_01.idt.E29.npz", BIKING, (0, 29), {}, MOVING_CAMERA),
    ],
)
def test_agreement(test_data, output, video, frames, flags, levels, packed, monkeypatch):
    if packed:  # as for large frames
        monkeypatch.setattr(tracking, "MOST_UNPACKED", 0)
    share, count, cosines = levels
    method = output.split(".")[1]
    original = original_rows(test_data / "original_output" / output)
    rows = extract(test_data / video, method, start_frame=frames[0], end_frame=frames[1], **flags)
    ours, theirs = matched(rows, original)
    assert len(rows) == pytest.approx(len(original), rel=count)
    assert len(theirs) >= share * len(original)
    assert np.median(np.abs(ours - theirs)[:, :HEADER_COLUMNS], axis=0).max() < 1e-3

    channels = TrackSettings(**flags).channels
    both = np.array([ours, theirs])[:, :, HEADER_COLUMNS:]
    blocks = {name: both[:, :, columns] for name, columns in channels.items()}
    blocks["mbhx"], blocks["mbhy"] = np.split(blocks["mbh"], 2, axis=2)
    for name, least in cosines.items():
        a, b = blocks[name] / np.linalg.norm(blocks[name], axis=2, keepdims=True)
        assert (a * b).sum(axis=1).mean() >= least, name
