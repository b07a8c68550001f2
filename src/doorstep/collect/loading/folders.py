"""The saved pages and mail in a folder."""

import os
from pathlib import Path

from doorstep.extract.saved import SUFFIXES


def saved_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to read, oldest first, and the others. Those include tables, which need their own options."""
    wanted: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder):
        pages = {Path(name).stem for name in names}
        # Beside `Flat.html`, a browser saves its frames and scripts in `Flat_files`.
        folders[:] = [one for one in folders if not one.startswith(".") and not _is_beside(one, pages)]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            (wanted if path.name.lower().endswith(SUFFIXES) and path.is_file() else others).append(path)
    return sorted(wanted, key=lambda path: (path.stat().st_mtime, path)), sorted(others)


def _is_beside(folder: str, pages: set[str]) -> bool:
    """The suffix is in the browser's language."""
    return any(mark in folder and folder.rpartition(mark)[0] in pages for mark in "_-")
