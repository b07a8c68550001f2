"""What a test may need from outside the project, and what happens where it is absent."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
SCRIPTS = Path(sys.executable).parent


def program(name, *folders):
    """The path of a program. CI installs them all, so there a missing one is a failure."""
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def shared_data(folder):
    """A folder of real data, which is not ours to publish."""
    path = SHARED / "data" / folder
    if not path.is_dir():
        pytest.skip(f"the real data in ../shared/data/{folder} is absent")
    return path


def score(what, *options):
    """The figures that the real data's scorer gives this checkout."""
    shared_data(what)
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, SHARED / "score", what, *options]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])
