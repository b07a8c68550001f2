"""Where a user's data lives. Apart from `settings`, so that `parse` starts without pydantic."""

import os
from pathlib import Path

from platformdirs import user_data_path


def installation_folder() -> Path:
    chosen = os.environ.get("DOORSTEP_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("doorstep", appauthor=False)
