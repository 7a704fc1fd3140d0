"""How the build adapts to a machine: usage: build_test.py CMAKE [STIGMO-PACK, if it has CUDA]."""

# The system's Python runs this, and may lack pytest.
# ruff: noqa: PT009

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, *PACK = sys.argv[1:]
SOURCE = Path(__file__).resolve().parent.parent
CONDA_TARGET = "targets/" + platform.machine().replace("aarch64", "sbsa") + "-linux"

# Notes its calls, and keeps a cache as CMake does.
FAKE_CMAKE = """
case $* in
  --version) echo "cmake version $VERSION"; exit ;;
  *--preset*) mkdir build; touch build/build.ninja; printf '%s\\n' "${@#-D}" >build/CMakeCache.txt ;;
  *-U*) sed -i "/^$6:/d" build/CMakeCache.txt ;;
  --build*) ln -sf /bin/true build/stigmo; exit ;;
esac
echo configure >>calls
"""


class Build(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def program(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/bash\n{script}\n").chmod(0o755)

    def call(self, *command, **variables):
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CUDA", "CONDA", "CMAKE"))
        }
        environment = kept | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"} | variables
        return subprocess.run(command, cwd=self.folder, env=environment, text=True, capture_output=True)

    def dev(self, command, version="3.28.3"):
        """Runs a copy of tools/dev among stand-ins for the programs that it calls."""
        script = self.write("tools/dev", (SOURCE / "tools/dev").read_text())
        self.program("cmake", FAKE_CMAKE)
        self.program("dpkg-query", "echo install ok installed")
        self.program("apt-get", "exit 1")
        return self.call("bash", script, command, VERSION=version)

    def local_architectures(self):
        lines = (self.folder / "build/CMakeCache.txt").read_text().splitlines()
        return [line.split("=")[1] for line in lines if line.startswith("STIGMO_LOCAL_ARCHITECTURES")]

    def test_dev_run_compiles_for_the_machines_gpus_until_a_full_build(self):
        self.program("nvidia-smi", r"printf '12.0\n8.6\n12.0\n'")
        for command, local in [("run", ["86;120"]), ("build", []), ("run", []), ("build", [])]:
            self.assertEqual(self.dev(command).returncode, 0)
            self.assertEqual(self.local_architectures(), local)
        self.assertEqual((self.folder / "calls").read_text().split(), ["configure"] * 2)

    def test_dev_run_compiles_no_cubin_without_a_gpu(self):
        self.program("nvidia-smi", "echo No devices were found; exit 6")
        self.assertEqual(self.dev("run").returncode, 0)
        self.assertEqual(self.local_architectures(), [""])

    def test_dev_refuses_an_old_system_before_it_configures(self):
        result = self.dev("run", version="3.22.1")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "has 3.22. .*Ubuntu 24.04")
        self.assertFalse((self.folder / "calls").exists())

    def test_a_build_for_local_gpus_warns_when_installed_and_uses_ccache_unless_told_otherwise(self):
        self.program("ccache", 'exec "$@"')
        configure = [CMAKE, "-S", SOURCE, "-B", "build", "-DSTIGMO_BUILD_TESTS=OFF", "-DSTIGMO_WITH_MPI=OFF"]
        configure += ["-DSTIGMO_BUILD_COMMAND=OFF", "-G", "Unix Makefiles"]
        rules = self.folder / "build/kernels/CMakeFiles/stigmo_kernels.dir/build.make"
        self.call(*configure, "-DSTIGMO_LOCAL_ARCHITECTURES=86").check_returncode()
        self.assertIn("bin/ccache", rules.read_text())
        if PACK:
            self.assertIn(" 86, ", rules.read_text())
            self.assertIn(
                "tools/dev build", self.call(CMAKE, "--install", "build", "--prefix", "prefix").stderr
            )
            self.assertIn('"75;80;', (self.folder / "build/package/stigmoConfig.cmake").read_text())
        self.call(
            *configure, "-USTIGMO_LOCAL_ARCHITECTURES", "-DCMAKE_CXX_COMPILER_LAUNCHER="
        ).check_returncode()
        self.assertNotIn("bin/ccache", rules.read_text())
        self.assertIn(" 75,80,", rules.read_text())
        self.assertNotIn("tools/dev build", (self.folder / "build/cmake_install.cmake").read_text())

    def find_toolkit(self, **variables):
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.23)
                project(finder NONE)
                include("{SOURCE}/cmake/CudaToolkit.cmake")
                stigmo_find_cuda_toolkit()
                message("${{STIGMO_CUDA_INCLUDE_DIR}} ${{STIGMO_NVRTC_LIBRARY}}")""",
        )
        return self.call(CMAKE, "-S", ".", "-B", tempfile.mkdtemp(dir=self.folder), **variables).stderr

    def test_headers_and_nvrtc_come_from_one_toolkit_which_may_be_condas(self):
        conda = self.folder / "conda"
        self.write(f"conda/{CONDA_TARGET}/include/cudaTypedefs.h")
        self.write("conda/lib/libnvrtc.so")
        self.write("half/lib64/libnvrtc.so")
        both = f"{conda}/{CONDA_TARGET}/include {conda}/lib/libnvrtc.so"
        self.assertIn(both, self.find_toolkit(CUDA_HOME=str(conda)))
        output = self.find_toolkit(CUDA_HOME=str(self.folder / "half"), CONDA_PREFIX=str(conda))
        self.assertIn(both, output)
        self.assertIn("skips the CUDA toolkit", output)

    @unittest.skipUnless(PACK, "needs a CUDA toolkit")
    def test_the_pack_tool_names_the_architectures_that_it_leaves_out(self):
        source = self.write("empty.cu", "__global__ void nothing() {}")
        self.assertEqual(self.call(*PACK, source, "pack.cpp", "80-real,").stderr, "")
        self.assertIn(
            "no machine code for 61, 999 ", self.call(*PACK, source, "pack.cpp", "61,80,999,").stderr
        )
        self.assertIn(
            '"native" is no GPU architecture', self.call(*PACK, source, "pack.cpp", "native,").stderr
        )


unittest.main(argv=sys.argv[:1], verbosity=2)
