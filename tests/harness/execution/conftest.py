from pathlib import Path

import pytest


@pytest.fixture(autouse=True, scope="module")
def _add_sample_jobs_to_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        yield
