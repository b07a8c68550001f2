"""No document stays in the raw store that holds an erased name or advert."""

import gzip
import html
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from email import message_from_bytes, policy
from io import BytesIO
from typing import IO, cast
from urllib.parse import unquote

from doorstep.files import LARGEST_FILE
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.model.names import Name, is_named
from doorstep.store.erasures import load_erased

_CHUNK, _OVERLAP, _DEEPEST = 1 << 18, 1 << 10, 3
_TAG = re.compile(r"<[^<>]*>")
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_MAIL = re.compile(rb"^(?:mime-version|content-transfer-encoding):", re.I | re.M)


def keep_bytes(installation: Installation, content: bytes, shown: Iterable[Listing] = ()) -> str:
    """Put bytes in the raw store and return their hash. They are deleted if they hold something erased.

    `shown` is what was read from them.
    """
    digest = installation.raw.put(content)
    erase_if_named(installation, digest, content, shown)
    return digest


def erase_if_named(installation: Installation, digest: str, content: bytes, shown: Iterable[Listing]) -> bool:
    with installation.db.read() as connection:
        erased = load_erased(connection)
    if erased and (any(map(erased.bars, shown)) or holds_name(erased.names, content)):
        installation.raw.erase(digest)
        return True
    return False


def holds_name(names: Sequence[Name], content: bytes) -> bool:
    return bool(names) and any(is_named(names, text) for text in texts_in(content))


def texts_in(content: bytes) -> Iterator[str]:
    """Every way that its bytes may be read as text, a piece at a time: through archives, mail and escapes."""
    return _texts(BytesIO(content), _DEEPEST)


def _texts(file: IO[bytes], depth: int) -> Iterator[str]:
    piece = file.read(_CHUNK)
    if depth and (piece.startswith((b"PK\3\4", b"\x1f\x8b")) or _MAIL.search(piece[:20_000])):
        content = piece + file.read(LARGEST_FILE)
        with suppress(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
            for part in _parts(content):
                yield from _texts(part, depth - 1)
        return
    before = b""
    for _ in range(LARGEST_FILE // _CHUNK):
        if not piece:
            break
        yield from _readings(before + piece)
        before, piece = piece[-_OVERLAP:], file.read(_CHUNK)


def _parts(content: bytes) -> Iterator[IO[bytes]]:
    if content.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(content)) as archive:
            for member in archive.infolist():
                with archive.open(member) as file:
                    yield file
    elif content.startswith(b"\x1f\x8b"):
        with gzip.open(BytesIO(content)) as unpacked:
            yield cast(IO[bytes], unpacked)
    else:
        yield BytesIO(_MAIL.sub(b"", content))
        for part in message_from_bytes(content, policy=policy.default).walk():
            yield BytesIO(" ".join(map(str, part.values())).encode(errors="replace"))
            if isinstance(body := part.get_payload(decode=True), bytes):
                yield BytesIO(body)


def _readings(piece: bytes) -> Iterator[str]:
    texts = [piece.decode(errors="replace")]
    if "\ufffd" in texts[0][4:-4]:
        texts += [piece.decode(encoding, "replace") for encoding in ("cp1252", "cp1250", "cp1251")]
    if b"\0" in piece:  # UTF-16, from either byte
        texts += [piece[start:].decode("utf-16-le", "replace") for start in (0, 1)]
    for text in texts:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
        yield (text := html.unescape(unquote(text)))
        if "<" in text:
            yield _TAG.sub(" ", text)
