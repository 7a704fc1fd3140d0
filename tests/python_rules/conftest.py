import runpy
import textwrap

import pytest

import stigmo


@pytest.fixture
def registry():
    """On the devices of STIGMO_DEVICES."""
    with stigmo.Registry() as started:
        yield started


@pytest.fixture
def load(tmp_path):
    """Writes a module, runs it, and gives its names."""

    def run(source, name="rule.py"):
        (tmp_path / name).write_text(textwrap.dedent(source))
        return runpy.run_path(str(tmp_path / name))

    return run
