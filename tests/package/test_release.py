"""Programs that were written against a release print what that release printed."""

import subprocess
import sys

from commands import SOURCE, configure, output_of

PROGRAMS = SOURCE / "tests/package/release"


def test_a_cpp_program_of_the_release_builds_and_prints_the_same(tmp_path):
    configure(PROGRAMS, tmp_path / "build")
    output_of("cmake", "--build", tmp_path / "build")
    printed = output_of(tmp_path / "build/release_program", cwd=tmp_path, stderr=subprocess.PIPE)
    assert printed.splitlines() == (PROGRAMS / "expected.txt").read_text().splitlines()


def test_a_python_program_of_the_release_prints_the_same(tmp_path):
    printed = output_of(sys.executable, PROGRAMS / "main.py", cwd=tmp_path, stderr=subprocess.PIPE)
    assert printed.splitlines() == (PROGRAMS / "expected_python.txt").read_text().splitlines()
