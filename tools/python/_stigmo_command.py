"""Starts the `stigmo` command, and tells it of this Python.

This module lies outside the package, so that the command does not wait for NumPy's import.
"""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "stigmo", "bin", "stigmo")
    os.environ.setdefault("STIGMO_PYTHON", sys.executable)
    os.environ["STIGMO_PYTHON_PATH"] = ":".join(sys.path)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execv(program, sys.argv)
