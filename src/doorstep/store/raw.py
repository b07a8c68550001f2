"""The raw store: every body that was fetched or loaded, compressed, under its hash."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import zstandard

from doorstep.model import DoorstepError, MissingExtra


class DocumentLost(DoorstepError):
    """The bytes are absent from the raw store, or no longer match their hash."""


class Shelf(Protocol):
    """Somewhere to keep bytes by name."""

    def read(self, name: str) -> bytes: ...
    def write(self, name: str, content: bytes) -> None: ...
    def delete(self, name: str) -> None: ...
    def names(self) -> Iterator[str]: ...


class RawStore:
    def __init__(self, location: Path | str) -> None:
        is_bucket = isinstance(location, str) and location.startswith("s3://")
        self._shelf: Shelf = _Bucket(str(location)) if is_bucket else _Folder(Path(location).expanduser())

    def put(self, content: bytes) -> str:
        """Returns the hash once the bytes are safe. Putting them again mends a damaged copy."""
        digest = hashlib.sha256(content).hexdigest()
        self._shelf.write(_name(digest), zstandard.compress(content))
        return digest

    def get(self, digest: str) -> bytes:
        try:
            content = zstandard.decompress(self._shelf.read(_name(digest)))
        except FileNotFoundError:
            raise DocumentLost(f"Document {digest[:12]} is missing from the raw store.") from None
        except zstandard.ZstdError:
            content = None
        if content is None or hashlib.sha256(content).hexdigest() != digest:
            raise DocumentLost(f"Document {digest[:12]} is damaged. Fetch or import it again.")
        return content

    def delete(self, digest: str) -> None:
        self._shelf.delete(_name(digest))

    def hashes(self) -> Iterator[str]:
        return (Path(name).stem for name in self._shelf.names() if name.endswith(".zst"))


def _name(digest: str) -> str:
    return f"{digest[:2]}/{digest}.zst"


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(handle)
            Path(partial).replace(path)
        except OSError:
            Path(partial).unlink(missing_ok=True)
            raise

    def delete(self, name: str) -> None:
        (self._root / name).unlink(missing_ok=True)

    def names(self) -> Iterator[str]:
        return (path.name for path in self._root.glob("*/*"))


class _Bucket:
    """Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, url: str) -> None:
        try:
            from obstore.store import S3Store
        except ImportError:
            raise MissingExtra("cluster", "An S3 raw store") from None
        self._store = S3Store.from_url(url)

    def read(self, name: str) -> bytes:
        return bytes(self._store.get(name).bytes())

    def write(self, name: str, content: bytes) -> None:
        self._store.put(name, content)

    def delete(self, name: str) -> None:
        self._store.delete(name)

    def names(self) -> Iterator[str]:
        return (entry["path"] for page in self._store.list() for entry in page)
