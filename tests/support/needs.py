"""What a test may need from outside the project, and what happens where it is absent."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from unittest.mock import patch

import pytest

import doorstep
from doorstep.extract.page.reader import read_page
from doorstep.model.plain import plain_page

SHARED = Path(__file__).resolve().parents[3] / "shared"
SCRIPTS = Path(sys.executable).parent


def program(name, *folders):
    """The path of a program. CI installs them all, so there a missing one is a failure."""
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def npm_file(name):
    """A file of one of the frontend's development dependencies, which CI installs too."""
    path = Path(__file__).resolve().parents[2] / "frontend" / "node_modules" / name
    if not path.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} needs `npm ci --prefix frontend`")
    return path


def shared_data(folder):
    """A folder of real data, which is not ours to publish."""
    path = SHARED / "data" / folder
    if not path.is_dir():
        pytest.skip(f"the real data in ../shared/data/{folder} is absent")
    return path


def score_pages(what, *, generic=False, only=None):
    """As `score` for `pages` or `sites`, but in this process: a command for each page takes a minute."""
    folder, scorer = shared_data(what), runpy.run_path(str(SHARED / "score"), run_name="scorer")

    def parse(file, _option, url, *_flags):
        content = file.read_bytes()
        return plain_page(read_page(content, url, profiles=None) if generic else doorstep.parse(content, url))

    scoring = scorer[f"score_{what}"]
    with patch.dict(scoring.__globals__, parse=parse):
        return scoring(folder, Namespace(generic=generic, only=only, verbose=True))


def score(what, *options):
    """The figures that the real data's scorer gives this checkout."""
    shared_data(what)
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, SHARED / "score", what, *options]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])
