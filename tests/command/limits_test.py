"""The command on a machine that limits it: usage: limits_test.py STIGMO [SIMULATED DRIVER]."""

# The system's Python runs this, and may lack pytest.
# ruff: noqa: PT009

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

STIGMO, *DRIVER = sys.argv[1:]
MODEL = "steps = 1\n[world]\nwidth = {0}\nheight = {0}\n[fields.a]\ndiffusion = 0.1\n"


def call(before, *arguments):
    """Runs the command after a line of shell code."""
    script = f'{before}; exec "$0" "$@"'
    return subprocess.run(["bash", "-c", script, STIGMO, *arguments], text=True, capture_output=True)


def run_model(before, side):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        model.write_text(MODEL.format(side))
        return call(before, "run", model, "--devices", "cpu")


class Limits(unittest.TestCase):
    def test_a_shortage_of_memory_names_the_ulimit(self):
        for option, side in [("-v", 12000), ("-v", 20000), ("-d", 12000)]:
            result = run_model(f"export STIGMO_CPU_THREADS=1; ulimit {option} 1048576", side)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, f"out of memory: .* ulimit {option} limits .* to 1.0 GiB")

    def test_without_a_ulimit_a_shortage_of_memory_names_none(self):
        self.assertRegex(run_model(":", 1 << 19).stderr, "but (this machine has|the control group)")

    def test_a_thread_that_cannot_start_names_the_ulimit(self):
        for threads, stack in [(1, 1 << 20), (200, 8192)]:
            result = run_model(f"export STIGMO_CPU_THREADS={threads}; ulimit -s {stack} -v 1048576", 4)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "cannot start a thread: its stack needs .* ulimit -v limits")

    def test_a_rank_that_is_bound_to_one_core_warns(self):
        if json.loads(call(":", "devices", "--json", "--devices", "cpu").stdout)[0]["threads"] < 2:
            self.skipTest("needs two cores")
        bind = f"taskset -pc {min(os.sched_getaffinity(0))} $$"
        self.assertIn("--bind-to none", run_model(f"export OMPI_COMM_WORLD_SIZE=1; {bind}", 4).stderr)
        self.assertEqual(run_model(bind, 4).stderr, "")

    @unittest.skipUnless(DRIVER, "needs the simulated driver")
    def test_devices_shows_what_the_trial_copies_found(self):
        for setting, found in [
            ("STIGMO_PEER_COPIES=1", "direct"),
            ("STIGMO_PEER_COPIES=0", "off"),
            ("SIMULATED_CUDA_PEER_ACCESS=0", "no access"),
            ("SIMULATED_CUDA_OPENED_POOLS_LOSE_COPIES=1", "failed"),
        ]:
            before = f"export STIGMO_CUDA_DRIVER='{DRIVER[0]}' SIMULATED_CUDA_DEVICES=2 {setting}"
            listed = json.loads(call(before, "devices", "--devices", "cuda,cpu", "--json").stdout)
            trials = [entry.get("peer_copies") for entry in listed]
            self.assertEqual(trials, [[None, found, None], [found, None, None], None])
            self.assertRegex(call(before, "devices", "--devices", "cuda").stdout, f"0 +- +{found}\n")


unittest.main(argv=sys.argv[:1], verbosity=2)
