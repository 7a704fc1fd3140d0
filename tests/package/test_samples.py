"""Compiles or runs every code sample of the README and the docs, and runs the example models.

docs/testing.md gives the conventions.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass

import pytest
from commands import PREFIX, SOURCE, compile_c, compile_java, configure, output_of, pkg_config, run_java

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
BLOCK = re.compile(r"^((?: *<!--(?:(?!-->).)*-->\n)*) *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
NOTE = re.compile(r"<!--\s*(file|given|check): ?(.*?) ?-->", re.DOTALL)
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
NOT_OURS = {"", "text", "netlogo"}


@dataclass
class Sample:
    language: str
    code: str
    file: str
    given: str = ""
    check: str = "run"

    @property
    def whole(self):
        return f"{self.given}\n{self.code}"

    @property
    def is_header(self):
        return self.language == "cpp" and "#include <stigmo/kernels/" in self.code


def samples_of(page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        comments, language, code = block.groups()
        if language not in NOT_OURS:
            line = text.count("\n", 0, block.start(2)) + 1
            suffix = "hpp" if "#include <stigmo/kernels/" in code else language
            notes = {"file": f"line_{line}.{suffix}", **dict(NOTE.findall(comments))}
            yield Sample(language, textwrap.dedent(code), **notes)


def write_program(folder, samples):
    """One source for a page's C++, which runs the sample that its argument names. Returns the headers."""
    headers = [sample.file for sample in samples if sample.is_header]
    includes = ["<stigmo/stigmo.hpp>", "<iostream>", *(f'"{header}"' for header in headers)]
    top, parts, calls = [f"#include {name}\n" for name in includes], [], []
    for i, sample in enumerate(samples):
        if sample.language == "cpp" and not sample.is_header and sample.check != "mpi":
            top += INCLUDE.findall(sample.whole)
            body = INCLUDE.sub("", sample.whole)
            body = body if "int main()" in body else f"int main() {{{body}}}"
            body = body.replace("int main()", "void main()")
            parts.append(f"namespace sample_{i} {{\n{body}\n}}\n")
            calls.append(f'if (name == "{sample.file}") sample_{i}::main();\n')
    main = ["int main(int, char** arguments) {\nconst std::string name = arguments[1];\n", *calls, "}\n"]
    (folder / "samples.cpp").write_text("".join(dict.fromkeys(top)) + "".join(parts + main))
    return headers


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A folder for each page, with its samples as files and a project that builds each page's C++."""
    root = tmp_path_factory.mktemp("pages")
    project = [
        "cmake_minimum_required(VERSION 3.23)",
        "project(samples CXX)",
        "find_package(stigmo REQUIRED)",
    ]
    project += [
        "add_library(common OBJECT common.cpp)",
        "target_link_libraries(common PUBLIC stigmo::stigmo)",
    ]
    project += ["target_precompile_headers(common PRIVATE <stigmo/stigmo.hpp> <iostream>)"]
    (root / "common.cpp").touch()
    for page in PAGES:
        name, folder, samples = f"page_{page.stem}", root / page.stem, list(samples_of(page))
        shutil.copytree(SOURCE / "config/models", folder / "config/models")
        shutil.copytree(SOURCE / "examples", folder / "examples")
        for model in folder.rglob("*.toml"):
            model.write_text(re.sub(r"(?m)^steps = .*", "steps = 2", model.read_text()))
        (folder / "build").symlink_to(PREFIX / "bin")
        for sample in samples:
            (folder / sample.file).write_text(sample.whole)
        if any(sample.language == "cpp" for sample in samples):
            headers = " ".join(f"{page.stem}/{header}" for header in write_program(folder, samples))
            project += [
                f"add_executable({name} {page.stem}/samples.cpp)",
                f"target_link_libraries({name} PRIVATE stigmo::stigmo)",
                f"target_precompile_headers({name} REUSE_FROM common)",
                f"stigmo_add_kernels({name} {headers})",
            ]
    (root / "CMakeLists.txt").write_text("\n".join(project))
    configure(root, root / "build")
    return root


def check_mpi(sample, folder):
    """A whole program with the component mpi, which prints the same on one rank as on three."""
    if "STIGMO_MPIEXEC" not in os.environ:
        pytest.skip("Stigmo was built without MPI")
    project = folder / f"{sample.file}.project"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.23)
        project(sample CXX)
        find_package(stigmo REQUIRED COMPONENTS mpi)
        add_executable(sample ../{sample.file})
        target_link_libraries(sample PRIVATE stigmo::stigmo stigmo::mpi)
    """)
    configure(project, project / "build")
    output_of("cmake", "--build", project / "build")
    # MPI's own warnings come once a rank.
    alone, together = (
        output_of(os.environ["STIGMO_MPIEXEC"], "-n", n, project / "build/sample", stderr=subprocess.PIPE)
        for n in "13"
    )
    assert alone == together != ""


def check_cpp(sample, folder):
    if sample.check == "mpi":
        return check_mpi(sample, folder)
    build, program = folder.parent / "build", f"page_{folder.name}"
    output_of("cmake", "--build", build, "--target", program)
    if sample.check == "run" and not sample.is_header:
        output_of(build / program, sample.file, cwd=folder)


def check_cmake(sample, folder):
    """The sample gets a project and the target my_program, where it does not make them itself."""
    opening = {
        "project(": "cmake_minimum_required(VERSION 3.23)\nproject(sample CXX)",
        "add_executable(": "find_package(stigmo REQUIRED)\nadd_executable(my_program main.cpp)",
    }
    lines = [text for made, text in opening.items() if made not in sample.whole]
    (folder / "CMakeLists.txt").write_text("\n".join([*lines, sample.whole]))
    (folder / "main.cpp").touch()
    configure(folder, folder / f"{sample.file}.build", f"-DFETCHCONTENT_SOURCE_DIR_STIGMO={SOURCE}")


def check_toml(sample, folder):
    output_of("stigmo", "run", sample.file, "--set", "steps=2", cwd=folder)


def check_csv(sample, folder):
    """Another sample of the page reads the file."""
    assert any(sample.file in path.read_text() for path in [*folder.glob("*.toml"), *folder.glob("*.sh")])


def check_sh(sample, folder):
    output_of("bash", "-n" if sample.check == "syntax" else "-e", sample.file, cwd=folder)


def check_python(sample, folder):
    compile(sample.whole, sample.file, "exec")


def check_c(sample, folder):
    compile_c(folder / sample.file, folder / "c_sample")
    output_of(folder / "c_sample", cwd=folder)


def check_cuda(sample, folder):
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    source = folder / "sample.cu"
    source.write_text(f"#include <stigmo/stigmo.hpp>\n{sample.whole}")
    strict = ["-std=c++20", "-Werror", "all-warnings"]
    output_of("nvcc", *strict, source, *pkg_config("--cflags", "--libs"), cwd=folder)


def check_java(sample, folder):
    source = folder / "Sample.java"
    source.write_text(f"class Sample {{ public static void main(String[] arguments) {{ {sample.whole} }} }}")
    compile_java(folder, source)
    run_java(folder, "Sample")


CHECKS = {
    "cpp": check_cpp,
    "c": check_c,
    "cuda": check_cuda,
    "java": check_java,
    "cmake": check_cmake,
    "toml": check_toml,
    "csv": check_csv,
    "sh": check_sh,
    "python": check_python,
}


@pytest.mark.parametrize(
    ("page", "sample"),
    [
        pytest.param(page, sample, id=f"{page.name}:{sample.file}")
        for page in PAGES
        for sample in samples_of(page)
    ],
)
def test_a_sample_works(pages, page, sample):
    assert sample.check in {"run", "compile", "syntax", "mpi"}
    CHECKS[sample.language](sample, pages / page.stem)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda p: p.name
)
def test_a_pages_python_runs_in_order(pages, page):
    runnable = [
        sample for sample in samples_of(page) if sample.language == "python" and sample.check == "run"
    ]
    output_of(sys.executable, "-c", "\n".join(sample.whole for sample in runnable), cwd=pages / page.stem)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_overlooked(page):
    assert 2 * len(BLOCK.findall(page.read_text())) == page.read_text().count("```")


def run_example(name, *arguments):
    """The results of an example's model, which are the same when its world is split."""
    command = ["stigmo", "run", SOURCE / "examples" / name / "model.toml", "--json", *arguments]
    whole, split = (
        json.loads(output_of(*command, *layout, stderr=subprocess.PIPE))
        for layout in (["--devices", "cpu"], ["--devices", "cpu,cpu", "--split"])
    )
    assert whole["digest"] == split["digest"]
    return whole


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_heatbugs_grow_content_and_keep_to_cells_of_their_own(tmp_path):
    run_example("heatbugs", "--out", tmp_path)
    first, *_, last = (float(row["agents.bugs.unhappiness.mean"]) for row in rows_of(tmp_path / "stats.csv"))
    assert last < first / 10
    cells = {(int(float(bug["x"])), int(float(bug["y"]))) for bug in rows_of(tmp_path / "bugs.csv")}
    assert len(cells) == 100


def test_most_colonies_choose_the_short_branch_and_keep_to_it_when_the_food_moves(tmp_path):
    counters = run_example("double_bridge")["agents"]["ants"]
    assert counters["upper_trips"] > 3 * counters["lower_trips"] > 0

    model = SOURCE / "examples/double_bridge/model.toml"
    output_of("stigmo", "sweep", model, "--vary", "steps=1000,2000", "--replicates", "20", "--out", tmp_path)
    runs = rows_of(tmp_path / "runs.csv")
    on_upper = Counter(run["steps"] for run in runs if float(run["agents.ants.took_upper.mean"]) > 0.8)
    assert on_upper["1000"] >= 15
    assert on_upper["2000"] >= 15
