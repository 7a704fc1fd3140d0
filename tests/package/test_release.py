"""Programs that were written against a release print what that release printed."""

import subprocess
import sys

import pytest
from commands import SOURCE, configure, output_of

PROGRAMS = SOURCE / "tests/package/release"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """The release's own project, and its objects linked once more with the shared library."""
    folder = tmp_path_factory.mktemp("release")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.23)
        project(both CXX)
        find_package(stigmo REQUIRED OPTIONAL_COMPONENTS mpi)
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${{PROJECT_BINARY_DIR}})
        add_subdirectory("{PROGRAMS}" release)
        add_executable(shared_program $<TARGET_OBJECTS:release_program>)
        add_dependencies(shared_program release_program)
        set_target_properties(shared_program PROPERTIES LINKER_LANGUAGE CXX)
        target_link_libraries(shared_program PRIVATE stigmo::shared $<TARGET_NAME_IF_EXISTS:stigmo::mpi>)
    """)
    configure(folder, folder / "build")
    output_of("cmake", "--build", folder / "build")
    return folder / "build"


def test_the_shared_library_has_all_that_the_release_promised(build):
    """stigmo::mpi brings the static layers, from which the linker would take whatever is not exported."""
    assert "libstigmo.so" in output_of("readelf", "--dynamic", build / "shared_program")
    symbols = output_of("nm", "--demangle", "--defined-only", build / "shared_program").splitlines()
    assert [line for line in symbols if " T stigmo::" in line and "mpi" not in line.lower()] == []


@pytest.mark.parametrize("program", ["release_program", "shared_program"])
def test_a_cpp_program_of_the_release_builds_and_prints_the_same(tmp_path, build, program):
    printed = output_of(build / program, cwd=tmp_path, stderr=subprocess.PIPE)
    assert printed.splitlines() == (PROGRAMS / "expected.txt").read_text().splitlines()


def test_a_python_program_of_the_release_prints_the_same(tmp_path):
    printed = output_of(sys.executable, PROGRAMS / "main.py", cwd=tmp_path, stderr=subprocess.PIPE)
    assert printed.splitlines() == (PROGRAMS / "expected_python.txt").read_text().splitlines()
