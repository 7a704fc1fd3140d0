"""Copies the libraries that a wheel needs into it, with their licenses.

    repair_wheel.py WHEEL FOLDER [OPTION]...

The options are those of `auditwheel repair`. This needs the packages auditwheel, patchelf and wheel, and
takes the licenses from Debian's or Ubuntu's packages.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import auditwheel

# auditwheel takes these for granted, but a bare system lacks them. Cairo needs them.
ALSO_BUNDLED = re.compile(r"lib(X\w+|expat|z)\.so")


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_auditwheel(folder: Path) -> None:
    """It has no option to bundle more, so a copy of it gets a stricter policy."""
    package = shutil.copytree(auditwheel.__path__[0], folder / "auditwheel")
    file = package / "policy/manylinux-policy.json"
    policies = json.loads(file.read_text())
    for policy in policies:
        policy["lib_whitelist"] = [name for name in policy["lib_whitelist"] if not ALSO_BUNDLED.match(name)]
    file.write_text(json.dumps(policies))


def add_licenses(unpacked: Path) -> None:
    licenses = next(unpacked.glob("*.dist-info")) / "licenses"
    licenses.mkdir(exist_ok=True)
    for library in (unpacked / "stigmo.libs").iterdir():
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # auditwheel has put a hash into it
        package = run("dpkg-query", "--search", f"*/{name}").partition(":")[0]
        shutil.copy(f"/usr/share/doc/{package}/copyright", licenses / package)
    # Debian's files refer to these for the full texts.
    shutil.copytree("/usr/share/common-licenses", licenses / "common-licenses")


def main(wheel: str, folder: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        copy_auditwheel(work)
        repair = ["auditwheel", "repair", "--zip-compression-level=0", "--wheel-dir=repaired", *options]
        run(sys.executable, "-m", *repair, Path(wheel).absolute(), cwd=work)
        run(sys.executable, "-m", "wheel", "unpack", *work.glob("repaired/*"), "--dest", work / "unpacked")
        (unpacked,) = work.glob("unpacked/*")
        add_licenses(unpacked)
        Path(folder).mkdir(parents=True, exist_ok=True)
        print(run(sys.executable, "-m", "wheel", "pack", unpacked, "--dest-dir", folder), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
