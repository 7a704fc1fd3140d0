#!/usr/bin/env python3
"""The prediction of docs/scaling.md for Physarum on many GPUs, and a check of its model on a slowed link.

The check runs two CPU ranks in network namespaces of their own. It needs root, iproute2 and Open MPI.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# From `stigmo bench physarum split` on an H100. Times are seconds.
WORK_OF_CELL = 7.3e-12
DIFFUSION_OF_CELL = 3.1e-12
RULE_OF_CELL = 3.5e-12
SCAN_OF_CELL = 0.36e-12
FIXED = 53e-6
GHOST_ROWS = 3
BOUNDARY_ROWS = 256  # whose agents could come near a seam between two spatial sorts
HALO_BYTES_OF_COLUMN = 52
PIECE_BYTES = 512 << 10


@dataclass(frozen=True)
class Link:
    latency: float
    bytes_a_second: float
    bytes_of_column: float
    seams: int
    """How many of a strip's seams share the link."""

    def seconds_for(self, width: int) -> float:
        return self.latency + self.seams * width * self.bytes_of_column / self.bytes_a_second

    def wait_for(self, width: int, diffusion: float, interior_rule: float) -> float:
        """Diffusion hides the agents, which go first. The next step's interior agents hide the halo too."""
        everything = self.seconds_for(width)
        agents = everything - self.seams * width * HALO_BYTES_OF_COLUMN / self.bytes_a_second
        return max(0, agents - diffusion, everything - diffusion - interior_rule)


NVLINK = Link(10e-6, 300e9, 72, 2)
PCIE_BYTES_A_SECOND = 47e9
BYTES_OF_COLUMN = 64


def network(gigabits: float) -> Link:
    """The first piece's copy to the host and the last one's copy back overlap with nothing."""
    return Link(60e-6 + 2 * PIECE_BYTES / PCIE_BYTES_A_SECOND, gigabits * 1e9 / 8, BYTES_OF_COLUMN, 1)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def predict() -> None:
    print_row("world", "GPUs", "link", "rows a strip", "exchange", "wait", "predicted efficiency")
    for width, height, machines, gigabits in (
        (16384, 16384, 1, 0),
        (65536, 65536, 1, 0),
        (65536, 65536, 8, 40),
        (65536, 65536, 8, 100),
        (65536, 65536, 8, 200),
        (16384, 262144, 8, 100),
    ):
        rows = height // (8 * machines)
        ideal = WORK_OF_CELL * width * rows
        work = ideal * (1 + 2 * GHOST_ROWS / rows) + SCAN_OF_CELL * width * BOUNDARY_ROWS + FIXED
        link = network(gigabits) if gigabits else NVLINK
        interior_rule = RULE_OF_CELL * width * (rows - BOUNDARY_ROWS)
        wait = link.wait_for(width, DIFFUSION_OF_CELL * width * rows, interior_rule)
        name = f"{gigabits} Gb/s" if gigabits else "NVLink"
        times = [f"{seconds * 1e6:,.0f} µs" for seconds in (link.seconds_for(width), wait)]
        efficiency = f"{ideal / (work + wait):.0%}"
        print_row(f"{width} × {height}", 8 * machines, name, f"{rows:,}", *times, efficiency)


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def linked_namespaces() -> Iterator[list[str]]:
    """Two namespaces, each with one end of a link that is named `wire`."""
    names = [f"stigmo-{os.getpid()}-{rank}" for rank in range(2)]
    try:
        for name in names:
            run("ip", "netns", "add", name)
        run(*f"ip -n {names[0]} link add name wire type veth peer name wire netns {names[1]}".split())
        for rank, name in enumerate(names):
            run("ip", "-n", name, "address", "add", f"10.0.0.{rank + 1}/24", "dev", "wire")
            for device in ("lo", "wire"):
                run("ip", "-n", name, "link", "set", "dev", device, "up")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def time_ranks(names: list[str], stigmo: Path, model: Path, steps: int) -> tuple[float, int]:
    """The seconds of a run, and the bytes that the first rank has received, headers included."""

    def received() -> int:
        statistics = json.loads(run("ip", "-n", names[0], "-s", "-j", "link", "show", "dev", "wire"))
        return int(statistics[0]["stats64"]["rx"]["bytes"])

    settings = [
        "STIGMO_CPU_THREADS=1",
        "OMPI_MCA_pml=ob1",
        "OMPI_MCA_plm=isolated",
        "OMPI_MCA_btl=self,tcp",
        "OMPI_MCA_btl_tcp_if_include=wire",
        "PMIX_MCA_ptl_tcp_if_include=wire",
        "PMIX_MCA_ptl_tcp_remote_connections=1",
    ]
    rank = [stigmo, "run", model, "--split", "--devices", "cpu", "--json", "--set", f"steps={steps}"]
    first, second = (["-n", 1, "ip", "netns", "exec", name, *rank] for name in names)
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    before = received()
    output = run("ip", "netns", "exec", names[0], "env", *settings, *launcher, *first, ":", *second)
    return json.loads(output)["seconds"], received() - before


def check(stigmo: Path, width: int, height: int, steps: int) -> None:
    with linked_namespaces() as names, tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        model.write_text(
            f'steps = 1\nworld = {{ width = {width}, height = {height}, edges = "wrap-x" }}\n'
            "fields.trail = { diffusion = 0.8888889, evaporation = 0.1 }\n"
            f'agents.mold = {{ rule = "physarum", count = {width * height // 4} }}\n'
        )

        def one_step() -> tuple[float, float]:
            """The difference between two runs leaves out what a run costs once."""
            short, long = (time_ranks(names, stigmo, model, count) for count in (8, 8 + steps))
            return (long[0] - short[0]) / steps, (long[1] - short[1]) / steps

        work, _ = min(one_step() for _ in range(3))
        # Nearly all of a CPU's step is the rule.
        interior_rule = work * max(0, 1 - BOUNDARY_ROWS / (height / 2))
        for megabits in (400, 100, 25):
            for name in names:
                shaping = f"qdisc replace dev wire root tbf rate {megabits}mbit burst 4kb limit 4mb"
                run("tc", "-n", name, *shaping.split())
            seconds, received = one_step()
            link = Link(0, megabits * 1e6 / 8, received / width, 1)
            predicted = work + link.wait_for(width, 0, interior_rule)
            times = [f"{time * 1e3:.1f} ms" for time in (work, predicted, seconds)]
            print_row(f"{width} × {height}", f"{megabits} Mb/s", f"{received / width:.1f}", *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", type=Path, metavar="STIGMO", help="the command to run on the slowed link")
    stigmo = parser.parse_args().check
    if stigmo:
        print_row("world", "link", "bytes a column", "step at full speed", "predicted step", "measured step")
        check(stigmo.resolve(), 8192, 128, steps=64)
        check(stigmo.resolve(), 256, 2048, steps=512)
    else:
        predict()


if __name__ == "__main__":
    main()
