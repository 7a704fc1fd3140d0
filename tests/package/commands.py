"""What the package's tests share. `run` beside this file starts them."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[2]
PREFIX = Path(os.environ["STIGMO_PREFIX"])


def output_of(*command, cwd=None, stderr=subprocess.STDOUT):
    """Fails the test with all that the command printed, unless it succeeds."""
    result = subprocess.run(command, cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=stderr)
    assert result.returncode == 0, result.stdout + (result.stderr or "")
    return result.stdout


def configure(source, build, *options):
    quick = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=", "-DSTIGMO_CUDA_ARCHITECTURES="]
    return output_of("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={PREFIX}", *quick, *options)
