"""Where the dashboard keeps uploaded files, between their preview and their import."""

import shutil
from datetime import timedelta
from pathlib import Path

from doorstep.installation import Installation, system_time

KEPT_FOR = timedelta(days=1)


def upload_folder(installation: Installation, token: str) -> Path:
    return installation.folder / "uploads" / token


def clear_uploads(installation: Installation, older_than: timedelta = KEPT_FOR) -> None:
    for folder in upload_folder(installation, "").glob("*"):
        if folder.stat().st_mtime <= (system_time() - older_than).timestamp():
            shutil.rmtree(folder, ignore_errors=True)
