"""What the package's tests share. `run` beside this file starts them."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
PREFIX = Path(os.environ["STIGMO_PREFIX"])
JNA = Path("/usr/share/java/jna.jar")


def output_of(*command, cwd=None, stderr=subprocess.STDOUT):
    """Fails the test with all that the command printed, unless it succeeds."""
    result = subprocess.run(command, cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=stderr)
    assert result.returncode == 0, result.stdout + (result.stderr or "")
    return result.stdout


def configure(source, build, *options):
    quick = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=", "-DSTIGMO_CUDA_ARCHITECTURES="]
    return output_of("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={PREFIX}", *quick, *options)


def library_folder():
    (library,) = PREFIX.glob("lib*/**/libstigmo.so")
    return library.parent


def pkg_config(*options):
    if not shutil.which("pkg-config"):
        pytest.skip("needs pkg-config")
    path = f"PKG_CONFIG_PATH={library_folder()}/pkgconfig"
    return shlex.split(output_of("env", path, "pkg-config", *options, "stigmo"))


def compile_c(source, program):
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    flags = [*pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{library_folder()}"]
    output_of("cc", *strict, source, *flags, "-o", program)


def compile_java(classes, *sources):
    """Compiles the Java example, and any further sources."""
    if not (shutil.which("javac") and JNA.exists()):
        pytest.skip(f"needs a JDK and {JNA}")
    example = SOURCE.glob("examples/java/*.java")
    output_of("javac", "-Xlint:all", "-Werror", "-cp", JNA, "-d", classes, *example, *sources)


def run_java(classes, *arguments):
    path = f"-Djna.library.path={library_folder()}"
    return output_of("java", "-cp", f"{JNA}:{classes}", path, *arguments, cwd=classes)
