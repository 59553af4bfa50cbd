import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def test_data():
    """The folder of real videos, listings and reference output, which may not be redistributed."""
    folder = os.environ.get("ACTIONKERNELS_TEST_DATA")
    if not folder:
        pytest.skip("ACTIONKERNELS_TEST_DATA does not name a folder of real data")
    return Path(folder).resolve()
