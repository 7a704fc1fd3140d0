"""A rank's peak memory depends on its own strip, and not on the size of the whole world.

usage: memory_test.py STIGMO MPIEXEC
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

WIDTH, STRIP_HEIGHT, AGENTS_IN_STRIP = 512, 4096, 20_000
FEW, MANY = 2, 6

MODEL = """
steps = 2
world.walls = "walls.npy"
output.frames = 1

[fields.sugar]
initial = "sugar.npy"
paint = [{{ disc = [0, 0, 300], uniform = [1, 4] }}]
sources = [{{ add = 0.1 }}]

[agents.foragers]
rule = "foragers"
count = {count}
room = {room}
birth_wealth = 22
"""


def write_map(path, height, values):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({height}, {WIDTH})}}".ljust(117) + "\n"
    cells = bytes(random.Random(1).choices(values, k=WIDTH * 16)) * (height // 16)
    path.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + cells)


def peaks_on(ranks, stigmo, mpiexec):
    """The most KiB that any rank holds: with output and a checkpoint, and when resuming from that."""
    with tempfile.TemporaryDirectory() as name:
        folder, count = Path(name), ranks * AGENTS_IN_STRIP
        (folder / "model.toml").write_text(MODEL.format(count=count, room=10 * count))
        write_map(folder / "walls.npy", ranks * STRIP_HEIGHT, [0, 0, 0, 1])
        write_map(folder / "sugar.npy", ranks * STRIP_HEIGHT, range(5))
        measured = [sys.executable, Path(__file__).resolve(), "--measure", stigmo]
        run = [mpiexec, "-n", str(ranks), *measured, "run", "model.toml", "--split", "--devices=cpu"]
        return [
            max(map(int, subprocess.check_output([*run, *options], cwd=folder).split()))
            for options in (["--out=out", "--checkpoint=state"], ["--resume=state", "--set=steps=3"])
        ]


def measure(command):
    # Otherwise glibc keeps some megabytes of freed blocks, or none, depending on the threads' timing.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": str(128 << 10)}
    rank = subprocess.Popen(command, stdout=subprocess.DEVNULL, close_fds=False, env=environment)
    _, status, usage = os.wait4(rank.pid, 0)
    os.write(sys.stdout.fileno(), b"%d\n" % usage.ru_maxrss)
    return os.waitstatus_to_exitcode(status)


def compare(stigmo, mpiexec):
    few, many = peaks_on(FEW, stigmo, mpiexec), peaks_on(MANY, stigmo, mpiexec)
    # What a single byte for each cell of the whole world would add.
    too_much = (MANY - FEW) * WIDTH * STRIP_HEIGHT // 1024
    print(f"KiB on {FEW} ranks: {few}; on {MANY}, with strips as large: {many}; too much more: {too_much}")
    return any(large - small >= too_much * 3 // 4 for small, large in zip(few, many, strict=True))


if __name__ == "__main__":
    sys.exit(measure(sys.argv[2:]) if sys.argv[1] == "--measure" else compare(*sys.argv[1:]))
