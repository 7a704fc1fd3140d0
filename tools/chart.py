#!/usr/bin/env python3
"""Draws the chart of docs/performance.md. It needs matplotlib.

Each file is what `stigmo bench --json` or `tools/peers.py --stigmo COMMAND --json` printed.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure

Row = dict[str, Any]

PEER_NAMES = {"jax": "JAX", "torch": "PyTorch", "cupy": "CuPy"}
# The baseline of `latency` does other work, and the other two run on a CPU whatever the device is.
CASES_LEFT_OUT = ("latency", "balance", "lanes")


@dataclass(frozen=True)
class Bar:
    case: str
    rival: str
    ratio: float


def against_peers(rows: list[Row]) -> list[Bar]:
    own = {row["case"]: row["ms"] for row in rows if row["peer"] == "stigmo"}
    return [
        Bar(case, PEER_NAMES[row["peer"]], row["ms"] / ms)
        for case, ms in own.items()
        for row in rows
        if row["case"] == case and row["peer"] != "stigmo"
    ]


def against_baselines(rows: list[Row]) -> list[Bar]:
    """A case's first row is its main one."""
    bars: dict[str, Bar] = {}
    for row in rows:
        bars.setdefault(row["case"], Bar(row["case"], row["baseline"], row["ratio"]))
    return [bar for bar in bars.values() if bar.case not in CASES_LEFT_OUT]


def read_panel(path: Path) -> tuple[str, list[Bar]]:
    rows = json.loads(path.read_text())
    if not all(row["checked"] for row in rows):
        raise SystemExit(f"{path} holds a wrong result")
    if "peer" in rows[0]:
        return f"Against peers, on {rows[-1]['device']}", against_peers(rows)
    return f"Against baselines, on {rows[0]['model']}", against_baselines(rows)


def draw(panels: list[tuple[str, list[Bar]]]) -> Figure:
    heights = [len(bars) for _, bars in panels]
    figure = Figure(figsize=(8.5, 0.25 * sum(heights) + 0.5 * len(panels) + 0.5), layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, bars) in zip(column, panels, strict=True):
        drawn = axes.barh(
            [f"{bar.case}: {bar.rival}" for bar in bars],
            [bar.ratio - 1 for bar in bars],
            left=1,
            color=["#2b7a78" if bar.ratio >= 1 else "#c8553d" for bar in bars],
        )
        axes.bar_label(drawn, [f"{bar.ratio:.3g}×" for bar in bars], padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", xlim=(0.05, 300), ylim=(len(bars) - 0.4, -0.6))
        axes.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        axes.spines[["top", "right"]].set_visible(False)
    column[-1].set_xticks([0.1, 0.3, 1, 3, 10, 30, 100], ["0.1×", "0.3×", "1×", "3×", "10×", "30×", "100×"])
    column[-1].set_xlabel("Stigmo's speed, relative to the other's in the same run")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--out", required=True, type=Path, help="an .svg or .png file")
    options = parser.parse_args()
    rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "stigmo"})
    draw([read_panel(path) for path in options.results]).savefig(options.out)


if __name__ == "__main__":
    main()
