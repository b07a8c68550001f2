"""Files that may hold secrets."""

import tempfile
from pathlib import Path


def write_privately(path: Path, content: bytes) -> None:
    """Whole or not at all, and at no moment readable by anyone but the owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)
