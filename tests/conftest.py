import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of real VQA data, which is not part of the repository."""
    folder = os.environ.get("STUMPER_REFERENCE_DATA")
    if not folder:
        pytest.skip("STUMPER_REFERENCE_DATA does not name the reference data")
    return Path(folder)
