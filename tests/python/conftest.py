import pytest

import stigmo


@pytest.fixture
def registry():
    """On the devices of STIGMO_DEVICES."""
    with stigmo.Registry() as started:
        yield started
