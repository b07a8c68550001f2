"""Opens the home and the backup that a release left as a fixture."""

import json
from contextlib import ExitStack
from datetime import datetime
from zipfile import ZipFile

from doorstep.installation import open_installation
from doorstep.ops.restore import restore
from tests.support.clock import Clock

WAYS = ["home", "backup on sqlite", "backup on postgresql"]


def opened_release(kept, request, folder):
    """Yields the installation in the folder `kept`, opened in the way that `request.param` names."""
    made_at = datetime.fromisoformat(json.loads((kept / "expected.json").read_text("utf-8"))["made_at"])
    with ExitStack() as stack:
        if request.param == "backup on postgresql":
            url = stack.enter_context(request.getfixturevalue("postgres").database(template="migrated"))
            request.getfixturevalue("monkeypatch").setenv("DOORSTEP_DATABASE_URL", url)
        if request.param == "home":
            with ZipFile(kept / "home.zip") as archive:
                archive.extractall(folder)
        else:
            assert restore(folder, kept / "backup.zip").set_beside == {}
        yield stack.enter_context(open_installation(folder, clock=Clock(made_at)))


def without_additions(found, expected):
    """Drops from `found` the fields that a later release has added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: without_additions(found[key], value) for key, value in expected.items() if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(without_additions, found, expected))
    return found
