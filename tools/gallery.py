#!/usr/bin/env python3
"""Makes the pictures of the gallery and the tutorial. usage: tools/gallery.py STIGMO. It needs Pillow."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[1]
# These models show more on their way than at their end.
STEPS = {"ants": 300, "epidemic": 150, "flocking": 25, "foragers": 40, "plume": 500}


def draw(command: str, model: Path, figure: str, settings: list[str]) -> None:
    with tempfile.TemporaryDirectory() as out:
        options = [f"--set={setting}" for setting in [*settings, "output.frames=0"]]
        subprocess.run([command, "run", model, "--out", out, *options], check=True)
        half = Image.open(Path(out, figure)).convert("RGB").reduce(2)
    small = half.quantize(200, dither=Image.Dither.NONE)
    small.save(ROOT / "docs/gallery" / f"{model.stem}.png", optimize=True)


def main(command: str) -> None:
    for model in sorted(ROOT.glob("config/models/*.toml")):
        steps = [f"steps={STEPS[model.stem]}"] if model.stem in STEPS else []
        draw(command, model, "gallery.png", ["output.views.0.name=gallery", *steps])
    with tempfile.TemporaryDirectory() as folder:
        tutorial = (ROOT / "docs/tutorial.md").read_text()
        for name, text in re.findall(r"<!-- file: (\S+) -->\n```\w+\n(.*?)```", tutorial, re.DOTALL):
            Path(folder, name).write_text(text)
        draw(command, Path(folder, "cull.toml"), "stats.png", [])


if __name__ == "__main__":
    main(sys.argv[1])
