"""Checks that g++ has vectorized the bundled rules that can run in SIMD lanes: lanes_test.py STIGMO

A small change of a header can stop it from doing so, and every result would stay the same.
"""

import re
import subprocess
import sys

RULES = ("Physarum", "Ant", "Moth")

STEP_IN_LANES = (
    r"(\w+) (\w+) \w .*run_vectorized<.*?AgentLanes<stigmo::rules::(\w+)Declaration, \(.*?\)1, (\w+)>"
)


def output_of(*command):
    return subprocess.check_output([*command, sys.argv[1]], text=True)


vectorized = set()
for symbol in output_of("nm", "--print-size", "--demangle").splitlines():
    if (found := re.match(STEP_IN_LANES, symbol)) and found[3] in RULES:
        start, size = int(found[1], 16), int(found[2], 16)
        code = output_of(
            "objdump", "--disassemble", f"--start-address={start}", f"--stop-address={start + size}"
        )
        # Each of these rules turns a heading into a direction, which takes fused multiplications.
        if re.search(r"vfmadd\d+ps .*ymm", code):
            vectorized.add((found[3], found[4] == "true"))
missing = {(rule, has_walls) for rule in RULES for has_walls in (False, True)} - vectorized
if missing:
    sys.exit(f"not vectorized, as (rule, among walls): {sorted(missing)}")
