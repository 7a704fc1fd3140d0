"""Stigmo in other people's CMake projects."""

import json
import subprocess

import pytest
from commands import PREFIX, SOURCE, configure, output_of


@pytest.mark.parametrize(("name", "expected"), [("embed", "total 9444,"), ("own_rule", "1024 chips,")])
def test_the_moved_package_builds_and_runs_an_example(tmp_path, name, expected):
    configure(SOURCE / "examples" / name, tmp_path)
    output_of("cmake", "--build", tmp_path)
    assert expected in output_of(tmp_path / name)


@pytest.mark.parametrize("model", ["models/maze.toml", "../doc/stigmo/examples/own_rule/model.toml"])
def test_the_moved_command_runs_an_installed_model(model):
    report = output_of(
        PREFIX / "bin/stigmo", "run", PREFIX / "share/stigmo" / model, "--set=steps=3", "--json"
    )
    assert json.loads(report[report.index("{") :])["steps"] == 3


def test_a_parent_project_keeps_its_flags_and_gets_nothing_but_the_library(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.23)
        project(parent CXX)
        add_subdirectory("{SOURCE}" stigmo)
        add_executable(parent "{SOURCE}/examples/embed/main.cpp")
        target_link_libraries(parent PRIVATE stigmo::stigmo)
        set_target_properties(parent PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    """)
    build = tmp_path / "build"
    output_of("cmake", "-S", tmp_path, "-B", build, "-DCMAKE_CXX_FLAGS=-ffast-math")

    (entry,) = json.loads((build / "compile_commands.json").read_text())
    flags = [word for word in entry["command"].split() if word.startswith("-") and word[:2] != "-I"]
    assert flags == ["-ffast-math", "-std=gnu++20", "-o", "-c"]
    targets = output_of("cmake", "--build", build, "--target", "help")
    assert "stigmo_engine" in targets
    assert not any(
        unwanted in targets for unwanted in ["_tests", "stigmo_command", "install", "package_source"]
    )


def test_all_missing_libraries_are_named_with_the_packages_to_install(tmp_path):
    without = ["-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_GIF=ON"]
    result = subprocess.run(["cmake", "-S", SOURCE, "-B", tmp_path, *without], text=True, capture_output=True)
    assert result.returncode != 0
    assert all(part in result.stderr for part in ["hwy, GIF", "apt-get install", "libhwy-dev", "libgif-dev"])
