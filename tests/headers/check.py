"""Compiles the public headers and the sources beside this file, with warnings as errors.

usage: check.py COMPILER [FLAG]...

The compiler is g++, clang++, nvcc, or cc for the C headers. The exit status is 77 if it is missing.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
KIND, *GIVEN = sys.argv[1:]
LAYERS = [
    "kernels",
    "engine",
    "scheduler",
    "objects",
    "config",
    *(["scheduler/mpi"] * ("-DWITH_MPI" in GIVEN)),
]
FOLDERS = [HERE.parents[1] / layer / "include" for layer in LAYERS]

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wcast-qual", "-Werror"]
STRICT = [*WARNINGS, "-Wpedantic", "-Wundef"]
CPP = ["-x", "c++", "-std=c++20", *STRICT, "-Wold-style-cast", "-Wnon-virtual-dtor", "-Woverloaded-virtual"]
CUDA = ["-x", "cu", "-std=c++20", "-Werror", "all-warnings", "-Xcompiler", ",".join(WARNINGS)]

# For each kind: its programs, its flags, those for a header on its own, and the sources that it compiles.
# One compiler for each language is enough to show that a header includes all that it needs.
COMPILERS = {
    "g++": (["g++"], CPP, ["-fsyntax-only"], ["*.cpp"]),
    "clang++": (["clang++-19", "clang++"], CPP, [], ["*.cpp"]),
    "nvcc": (["nvcc"], CUDA, [], ["*.cpp", "*.cu"]),
    "cc": (["cc"], ["-x", "c", "-std=c99", *STRICT, "-Wstrict-prototypes"], ["-fsyntax-only"], []),
}


def public_headers():
    patterns = ["*.h"] if KIND == "cc" else ["*.h", "*.hpp"]
    found = [path.relative_to(top) for top in FOLDERS for name in patterns for path in top.rglob(name)]
    return sorted(path for path in found if "detail" not in path.parts)


def main(scratch):
    programs, flags, quick, sources = COMPILERS[KIND]
    program = next(filter(None, map(shutil.which, programs)), None)

    def complaints(text, *more):
        (scratch / "source").write_text(f"{text}\nint main(void) {{ return 0; }}\n")
        command = [program, *flags, *GIVEN, *(f"-I{top}" for top in FOLDERS), *more, "source", "-o", "output"]
        result = subprocess.run(command, cwd=scratch, text=True, capture_output=True)
        return result.stdout + result.stderr or ("it failed silently" if result.returncode else "")

    # A compiler may be too old for C++20, and nvcc may refuse the system's g++.
    standard = "#include <stdint.h>" if KIND == "cc" else "#include <ranges>\n#include <span>"
    if reason := "it was not found" if program is None else complaints(standard, "-c"):
        print(f"skipped {KIND}: {reason}")
        return 77

    headers = public_headers()
    assert Path("stigmo/stigmo.h") in headers
    failures = {header: complaints(f"#include <{header}>", *quick) for header in headers if quick}
    everything = "".join(f"#include <{header}>\n" for header in headers)
    everything += "".join(f'#include "{path}"\n' for pattern in sources for path in HERE.glob(pattern))
    failures["all headers, with their templates instantiated"] = complaints(everything, "-c")

    for name, text in failures.items():
        print(f"FAILED {name}\n{text}" if text else f"ok     {name}")
    return int(any(failures.values()))


with tempfile.TemporaryDirectory() as folder:
    sys.exit(main(Path(folder)))
