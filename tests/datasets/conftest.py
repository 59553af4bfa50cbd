import pytest

from generated_video import encode, moving_patch


@pytest.fixture
def film(tmp_path):
    """Writes clips below `tmp_path`, each of another scene."""
    seeds = iter(range(1000))

    def film(*paths, frames=16, rate=25):
        for path in paths:
            seed = next(seeds)
            encode(tmp_path / path, moving_patch(seed, seed, frames), rate=rate)

    return film
