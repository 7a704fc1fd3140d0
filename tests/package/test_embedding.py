"""The installed shared library in C, C++ and Java programs."""

import json
import re

import pytest
from commands import (
    PREFIX,
    SOURCE,
    compile_c,
    compile_java,
    configure,
    library_folder,
    output_of,
    pkg_config,
    run_java,
)

LIBRARY = library_folder() / "libstigmo.so"
ANTS = PREFIX / "share/stigmo/models/ants.toml"


@pytest.fixture(scope="module")
def ants_digest():
    report = output_of(PREFIX / "bin/stigmo", "run", ANTS, "--set=steps=200", "--json")
    return json.loads(report[report.index("{") :])["digest"]


def symbols(file, *options):
    return output_of("nm", "--demangle", "--format=just-symbols", *options, file).splitlines()


def test_the_library_exports_only_stigmos_interface():
    exported = symbols(LIBRARY, "--dynamic", "--defined-only")
    own = re.compile(r"((typeinfo|typeinfo name|vtable|guard variable) for )?stigmo(_|::)")
    assert [name for name in exported if not own.match(name)] == []
    assert [name for name in exported if re.search(r"\b(fmt|spdlog|boost|toml|hwy|nlohmann)::", name)] == []
    assert "typeinfo for stigmo::InputError" in exported

    private = [name for name in symbols(LIBRARY, "--defined-only") if "detail::Batcher::" in name]
    assert private
    assert not set(private) & set(exported)


def test_the_library_exports_exactly_the_functions_of_the_c_header():
    declared = re.findall(r"\b(stigmo_\w+)\((?!\*)", (PREFIX / "include/stigmo/stigmo.h").read_text())
    exported = symbols(LIBRARY, "--dynamic", "--defined-only")
    assert {name for name in exported if name.startswith("stigmo_")} == set(declared) - {"stigmo_status"}


def test_no_library_can_be_given_a_hosts_spdlog():
    """spdlog's symbols carry no version, so a host's other spdlog would take the place of Stigmo's."""
    for library in [LIBRARY, LIBRARY.parent / "libstigmo_engine.a"]:
        assert [name for name in symbols(library) if re.search(r"\bspdlog::", name)] == []


def test_the_package_leaves_fmt_and_spdlog_to_the_host(tmp_path):
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["fmt", "spdlog"]]
    configure(SOURCE / "examples/embed", tmp_path, *without)
    output_of("cmake", "--build", tmp_path)
    assert "total 9444," in output_of(tmp_path / "embed")


def test_the_soname_and_pkg_config_have_the_commands_version():
    version = output_of(PREFIX / "bin/stigmo", "--version").split()[1]
    assert pkg_config("--modversion") == [version]
    assert f"[libstigmo.so.{version.rsplit('.', 1)[0]}]" in output_of("readelf", "--dynamic", LIBRARY)


def test_the_c_example_builds_with_pkg_config_and_gives_the_commands_digest(tmp_path, ants_digest):
    compile_c(SOURCE / "examples/c/main.c", tmp_path / "c_model")
    model = pkg_config("--variable=modelsdir")[0] + "/ants.toml"
    assert f"200 steps, digest {ants_digest}" in output_of(tmp_path / "c_model", model, "steps=200")


def test_the_c_example_builds_in_a_cmake_project_without_cpp(tmp_path, ants_digest):
    configure(SOURCE / "examples/c", tmp_path)
    output_of("cmake", "--build", tmp_path)
    assert ants_digest in output_of(tmp_path / "c_model", ANTS, "steps=200")


def test_the_java_example_gives_the_commands_digest(tmp_path, monkeypatch, ants_digest):
    monkeypatch.setenv("STIGMO_LOG", "info")
    compile_java(tmp_path)
    printed = run_java(tmp_path, "Main", ANTS)
    assert "log: started " in printed
    assert "total 9444\n" in printed
    assert f"digest {ants_digest}\n" in printed


def test_java_declares_every_c_function_with_its_types():
    """JNA cannot check this, and the example calls only some of them."""
    spellings = [
        (r"const char\* const\*", "String[]"),
        (r"const char\*", "String"),
        ("const ", ""),
        (r"(void|stigmo_[a-z]+)\*", "Pointer"),
        (r"\*", "[]"),
        ("u?int64_t", "long"),
        ("int32_t|stigmo_status", "int"),
        ("uint8_t", "byte"),
        (r"stigmo_log_sink\b", "LogSink"),
    ]
    header = re.sub("//.*", "", (PREFIX / "include/stigmo/stigmo.h").read_text())
    for in_c, in_java in spellings:
        header = re.sub(in_c, in_java, header)

    def signatures(text):
        found = re.findall(r"(\w+) (stigmo_\w+)\(([^)]*)\);", text)
        return {name: (result, re.findall(r"(\S+)\s+\w+(?:,|$)", given)) for result, name, given in found}

    declared = signatures((SOURCE / "examples/java/StigmoLibrary.java").read_text())
    assert declared["stigmo_grid_run"] == ("int", ["Pointer", "long"])
    assert declared == signatures(header)


def test_a_rules_fault_and_javas_own_exceptions_both_survive(tmp_path, monkeypatch):
    monkeypatch.setenv("STIGMO_DEVICES", "cpu")
    (tmp_path / "divider.hpp").write_text("""
        #include <stigmo/kernels/rule.hpp>
        struct Divider {
          int value;
          struct Env { int divisor = 0; };
          void step(stigmo::Self&, const Env& env) { value = (value + 7) / env.divisor; }
        };
        STIGMO_AGENT(Divider, state(value), env(divisor), reach(1));
    """)
    (tmp_path / "model.toml").write_text("""
        steps = 1
        world = { width = 8, height = 8 }
        agents.dividers = { rule = "divider.hpp", count = 1 }
    """)
    compile_java(tmp_path, SOURCE / "tests/package/Signals.java")
    printed = run_java(tmp_path, "Signals", tmp_path / "model.toml")
    assert "Java caught 10\n" in printed
    if output_of("uname", "-m").strip() == "x86_64":  # on Arm, a division by zero does not trap
        assert re.search("status 5: stigmo_world_run: .*divid", printed)
