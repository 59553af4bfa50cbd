"""What a trajectory's histograms would be if the video were flipped left to right."""

import numpy as np

from actionkernels.trajectories.settings import ORIENTATIONS, TrackSettings


def mirrored_columns(channel: str) -> np.ndarray:
    """For `hog`, `hof` or `mbh`, the order of columns that mirrors the channel's values.

    Cells swap sides, and a vector's x changes sign. In MBHx the flow changes sign too, which leaves y changed instead.
    """
    settings, bins = TrackSettings(), np.arange(ORIENTATIONS)
    flip_x, flip_y = (ORIENTATIONS // 2 - bins) % ORIENTATIONS, -bins % ORIENTATIONS
    blocks = {"hog": [flip_x], "hof": [np.append(flip_x, ORIENTATIONS)], "mbh": [flip_y, flip_x]}[channel]
    shape = len(blocks), settings.time_cells, settings.space_cells, settings.space_cells, len(blocks[0])
    columns = np.arange(np.prod(shape)).reshape(shape)
    return np.concatenate([block[:, ::-1][..., order].ravel() for block, order in zip(columns, blocks, strict=True)])
