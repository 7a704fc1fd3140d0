import pytest

import stigmo


@pytest.fixture
def registry():
    """On the devices of STIGMO_DEVICES."""
    with stigmo.Registry() as started:
        yield started


@pytest.fixture
def _on_gpu(grid):
    if grid.device == "cpu":
        pytest.skip("needs a GPU")
