"""A user's files: read within a size limit, and written whole or not at all."""

import os
import shutil
import stat
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from doorstep.model import DoorstepError, UsageError

LARGEST_FILE = 1_000_000_000  # bytes; the raw store takes a file in one piece
LARGEST_TOML = 1_000_000
ABANDONED_AFTER_SECONDS = 3600

_SCRATCH = ".doorstep-partial-"


def check_size(name: str, size: int, most: int = LARGEST_FILE) -> None:
    if size > most:
        raise DoorstepError(f"{name} is over the limit of {most:,} bytes. Choose a smaller file.")


def read_file(path: Path, most: int = LARGEST_FILE) -> bytes:
    check_size(path.name, path.stat().st_size, most)
    with path.open("rb") as file:
        content = file.read(most + 1)  # a pipe states no size
    check_size(path.name, len(content), most)
    return content


def read_text(path: Path, most: int) -> str:
    try:
        return read_file(path, most).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it again as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, LARGEST_TOML))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Correct it there.") from None


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a file to write, which takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(path.parent)
    with TemporaryDirectory(dir=path.parent, prefix=_SCRATCH) as scratch:
        partial = Path(scratch) / path.name
        with naming(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if private:
            partial.chmod(0o600)
        elif path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)


def make_private(path: Path) -> None:
    """Remove the group's and others' permissions. A folder that is everybody's, such as /tmp, keeps them."""
    with suppress(OSError):  # it isn't there, is another user's, or is mounted read-only
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077 and not mode & stat.S_ISVTX:
            path.chmod(mode & ~0o077)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Give `path` to an OSError from the block that names no file, so that it says which disk is full."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def _clear_abandoned(folder: Path) -> None:
    """Delete the half-written files that a killed process left in this folder."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):  # it has just been finished, or is another user's
            written_at = max(one.stat().st_mtime for one in (scratch, *scratch.iterdir()))
            if time.time() - written_at > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(scratch)
