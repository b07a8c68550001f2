"""Fails unless Doorstep installs with no compiler, on each system, with its oldest and newest Python.

An installer takes the newest release, and compiles it if it has no wheel. So each set of requirements is
resolved as a user's would be, and only then must exactly those releases have wheels. To resolve with
`--only-binary` at once would pass by quietly choosing older ones.
"""

import re
import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
ROOT = Path(__file__).resolve().parent.parent


def uv(*words: str, given: str = "") -> str:
    command = ["uv", "--quiet", *words, "--python", sys.executable, "--no-header", "--no-annotate"]
    return subprocess.run(command, input=given, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def oldest_and_newest(requires_python: str) -> list[str]:
    bounds = re.fullmatch(r">=3\.(\d+), ?<3\.(\d+)", requires_python)
    if not bounds:
        sys.exit("requires-python needs both bounds, or uv picks a Python that has no wheels yet.")
    return [f"3.{bounds[1]}", f"3.{int(bounds[2]) - 1}"]


def main() -> None:
    package = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project = package["project"]
    extras = [one for extra in project["optional-dependencies"].values() for one in extra]
    locked = uv("export", "--all-extras", "--no-default-groups", "--no-emit-project", "--no-hashes")
    sets = {
        "the build": "\n".join(package["build-system"]["requires"]),
        "the core": "\n".join(project["dependencies"]),
        "all extras": "\n".join([*project["dependencies"], *extras]),
        "uv run": locked,  # one resolution for every system, which may choose other releases
    }
    pythons, failures = oldest_and_newest(project["requires-python"]), 0
    for (name, requirements), platform, python in product(sets.items(), PLATFORMS, pythons):
        resolve = ("pip", "compile", "-", "--python-platform", platform, "--python-version", python)
        try:
            uv(*resolve, "--only-binary", ":all:", given=uv(*resolve, given=requirements))
        except subprocess.CalledProcessError as error:
            failures += 1
            print(f"{name}, {platform}, Python {python}:\n{error.stderr}", file=sys.stderr)
    if failures:
        sys.exit(f"{failures} installs would need a compiler, or can't be resolved.")
    print(f"Wheels suffice on {len(PLATFORMS)} platforms, with Python {' and '.join(pythons)}.")


if __name__ == "__main__":
    main()
