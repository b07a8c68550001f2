"""The raw store: every body that was fetched or loaded, compressed, under its hash."""

import errno
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from time import monotonic
from typing import NamedTuple, Protocol

import orjson
import zstandard

from doorstep.model import DoorstepError, MissingExtra, UsageError
from doorstep.store.identity import Identity

KEPT, SET_ASIDE, PARTIAL = ".zst", ".aside", ".partial"
OWNER = "owner.json"
ERASED = b"This document was erased."  # stands in for it, so that it is not taken for lost
CLAIM_SECONDS = 60  # how long a process trusts that the store is still its own


class DocumentLost(DoorstepError):
    """The bytes are absent from the raw store, or no longer match their hash."""


class DocumentErased(DocumentLost):
    """It held somebody or something that has been erased."""


class StoreTaken(DoorstepError):
    """The raw store is another installation's."""


class RawFile(NamedTuple):
    name: Path  # the stem is its hash, unless the suffix is PARTIAL
    size: int
    written_at: datetime


class Shelf(Protocol):
    """Somewhere to keep bytes by name."""

    def read(self, name: str) -> bytes: ...
    def write(self, name: str, content: bytes) -> None: ...
    def delete(self, name: str) -> None: ...
    def move(self, name: str, to: str) -> None: ...
    def files(self) -> Iterator[RawFile]: ...


class RawStore:
    def __init__(self, location: Path | str, identify: Callable[[], Identity] | None = None) -> None:
        """`identify` tells whose documents these are."""
        self._location, self._identify, self._claimed_at = location, identify, -inf
        is_bucket = isinstance(location, str) and location.startswith("s3://")
        self._shelf: Shelf = _Bucket(str(location)) if is_bucket else _Folder(Path(location).expanduser())

    def owner(self) -> Identity | None:
        try:
            return Identity(**orjson.loads(self._shelf.read(OWNER)))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise StoreTaken(f"{OWNER} in {self._location} is damaged. Delete that file.") from None

    def claim(self) -> None:
        """Make the store this installation's, or raise `StoreTaken`. Anybody may read it."""
        if self._identify is None:
            return
        ours, owner = self._identify(), self.owner()
        if owner and not ours.succeeds(owner):
            whose = "a restored or moved copy of this" if owner.name == ours.name else "another"
            raise StoreTaken(
                f"The raw store {self._location} belongs to {whose} installation, and each would prune the "
                "other's pages. Check database_url, or give this one a raw_url of its own. "
                f"If the other is gone for good, delete {OWNER} in the raw store."
            )
        if owner != ours:
            self._shelf.write(OWNER, orjson.dumps(ours))
        self._claimed_at = monotonic()

    def put(self, content: bytes) -> str:
        """Store bytes, and return their hash once they are safe. Putting them again mends a damaged copy."""
        if monotonic() - self._claimed_at > CLAIM_SECONDS:
            self.claim()
        digest = hashlib.sha256(content).hexdigest()
        self._shelf.write(_name(digest), zstandard.compress(content))
        return digest

    def get(self, digest: str) -> bytes:
        try:
            content = zstandard.decompress(self._read(digest))
        except FileNotFoundError:
            raise DocumentLost(f"Document {digest[:12]} is missing from the raw store.") from None
        except (zstandard.ZstdError, MemoryError):  # a damaged header can claim any size
            content = None
        if content == ERASED:
            raise DocumentErased(f"Document {digest[:12]} was erased, as it held an erased name or advert.")
        if content is None or hashlib.sha256(content).hexdigest() != digest:
            raise DocumentLost(f"Document {digest[:12]} is damaged. Fetch or import it again.")
        return content

    def delete(self, digest: str) -> None:
        self._shelf.delete(_name(digest))

    def erase(self, digest: str) -> None:
        self.claim()
        self._shelf.write(_name(digest), zstandard.compress(ERASED))
        self._shelf.delete(_name(digest, SET_ASIDE))

    def is_erased(self, digest: str) -> bool:
        try:
            self.get(digest)
        except DocumentLost as error:
            return isinstance(error, DocumentErased)
        return False

    def unchanging(self) -> "RawStore":
        """A view of the store for a preview: whatever is put, erased or deleted through it is ignored."""
        view = RawStore(self._location)
        view._shelf = _Unchanging(self._shelf)
        return view

    def hashes(self) -> Iterator[str]:
        return (file.name.stem for file in self.files() if file.name.suffix == KEPT)

    def files(self) -> Iterator[RawFile]:
        return (file for file in self._shelf.files() if file.name.name != OWNER)

    def set_aside(self, digest: str) -> None:
        """Rename a document as the first step of pruning. A crawl that has just put it can still read it."""
        with suppress(FileNotFoundError):
            self._shelf.move(_name(digest), _name(digest, SET_ASIDE))

    def take_back(self, digest: str) -> None:
        with suppress(FileNotFoundError):
            self._shelf.move(_name(digest, SET_ASIDE), _name(digest))

    def discard(self, file: RawFile) -> None:
        self._shelf.delete(file.name.as_posix())

    def _read(self, digest: str) -> bytes:
        for suffix in (KEPT, SET_ASIDE):
            with suppress(FileNotFoundError):
                return self._shelf.read(_name(digest, suffix))
        return self._shelf.read(_name(digest))  # it may have been taken back in between


def _name(digest: str, suffix: str = KEPT) -> str:
    return f"{digest[:2]}/{digest}{suffix}"


class _Unchanging:
    def __init__(self, shelf: Shelf) -> None:
        self.read, self.files = shelf.read, shelf.files

    def write(self, name: str, content: bytes) -> None:
        pass

    def delete(self, name: str) -> None:
        pass

    def move(self, name: str, to: str) -> None:
        pass


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        path = self._root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent, suffix=PARTIAL)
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

    def move(self, name: str, to: str) -> None:
        os.utime(self._root / name)  # as in a bucket, a file that has moved is newly written
        (self._root / name).replace(self._root / to)

    def files(self) -> Iterator[RawFile]:
        for path in self._root.glob("*/*"):
            with suppress(FileNotFoundError):
                stat = path.stat()
                written_at = datetime.fromtimestamp(stat.st_mtime, UTC)
                yield RawFile(path.relative_to(self._root), stat.st_size, written_at)


@contextmanager
def _like_a_disk(*also: type[Exception]) -> Iterator[None]:
    """Raise S3's errors as OSError, which work waits out. Other errors count against it until it is dead."""
    from obstore.exceptions import BaseError

    failures: tuple[type[Exception], ...] = (BaseError, *also)
    try:
        yield
    except failures as error:
        raise OSError(errno.EIO, f"The S3 raw store is not available: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """An S3 error in brief: the service's own code, such as NoSuchBucket, or else the start of its text."""
    text = " ".join(str(error).partition("Debug source")[0].split())
    code = re.search(r"<Code>(\w+)</Code>", text)
    return code[1] if code else text[:400]


class _Bucket:
    """A shelf in an S3 bucket. Credentials, region and endpoint come from the usual AWS_* variables."""

    def __init__(self, url: str) -> None:
        try:
            from obstore.exceptions import BaseError
            from obstore.store import S3Store
        except ImportError:
            raise MissingExtra("cluster", "An S3 raw store") from None
        try:
            self._store = S3Store.from_url(url)
        except (BaseError, ValueError) as error:
            advice = "Check DOORSTEP_RAW_URL and the AWS_* variables."
            raise UsageError(f"The S3 settings can't be used: {_cause(error)}. {advice}") from None

    def read(self, name: str) -> bytes:
        with _like_a_disk():
            return bytes(self._store.get(name).bytes())

    def write(self, name: str, content: bytes) -> None:
        with _like_a_disk(FileNotFoundError):  # of the bucket
            self._store.put(name, content)

    def delete(self, name: str) -> None:
        with _like_a_disk():
            self._store.delete(name)

    def move(self, name: str, to: str) -> None:
        with _like_a_disk():
            self._store.rename(name, to)

    def files(self) -> Iterator[RawFile]:
        with _like_a_disk(FileNotFoundError):
            for page in self._store.list():
                yield from (RawFile(Path(one["path"]), one["size"], one["last_modified"]) for one in page)
