import io

import numpy as np
import pytest

from actionkernels.trajectories.output import npy_writer, text_writer
from actionkernels.trajectories.settings import TrackSettings


def random_rows(count):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(count, 436)) * 10.0 ** random.integers(-8, 5, (count, 436))).astype(np.float32)
    rows[:, 0] = random.integers(20, 30, count)
    return rows


def test_text_is_printfs():
    rows, stream = random_rows(450), io.BytesIO()
    rows[0, :8] = 1234567, 0.0078125, -0.0, 0.9999999, -1e-9, 10, 9.9999995, 0  # a tie, signs and carries
    text_writer(stream, TrackSettings(), 0, 100)(rows)
    line = "%d\t" + "%f\t" * 39 + "%.7f\t" * 396 + "\n"
    assert stream.getvalue().decode() == "".join(line % tuple(row) for row in rows.tolist())


@pytest.mark.parametrize("expected_frames", [0, 30, 31])
def test_time_position_uses_the_true_number_of_frames(tmp_path, expected_frames):
    rows = random_rows(3000)
    with npy_writer(tmp_path / "rows.npy", TrackSettings(), 5, expected_frames) as write:
        for part in np.split(rows.copy(), 30):
            write(part)
    rows[:, 9] = (rows[:, 0] - 5 - 7.5) / 30
    np.testing.assert_array_equal(np.load(tmp_path / "rows.npy"), rows)
