"""The pages or messages in a file, each with what the file says of its address and its date."""

import base64
import mailbox
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes
from email.parser import BytesHeaderParser
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import orjson

from doorstep.extract.document import LARGEST
from doorstep.extract.mail import message
from doorstep.extract.syndication import is_xml_feed
from doorstep.extract.syndication.tree import read_moment
from doorstep.extract.tables.rows import open_bytes
from doorstep.model import DoorstepError
from doorstep.normalise import is_web_url

SUFFIXES = (
    *(".html", ".htm", ".xhtml", ".mhtml", ".mht", ".har", ".warc", ".warc.gz"),
    *(".eml", ".mbox", ".xml", ".xml.gz", ".rss", ".atom"),
)
LARGEST_BUNDLE = 200_000_000  # bytes of a HAR or an MHTML file, which are read whole

Content = bytes | Path

_READABLE = re.compile(r"html|json|[/+]xml\b(?<!svg\+xml)", re.IGNORECASE)
_HEADERS = re.compile(rb"[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*[\w-]+:")
_MAIL_HEADER = re.compile(rb"^(?:from|received|mime-version|message-id):", re.IGNORECASE | re.MULTILINE)
_BROWSERS_NOTE = re.compile(rb"saved from url=\(\d+\)(\S+)|Page saved with SingleFile\s+url: (\S+)")
_SINGLEFILE_DATE = re.compile(rb"saved date: (\w{3} \w{3} \d\d \d{4} [\d:]{8} GMT[+-]\d{4})")


@dataclass(frozen=True)
class Saved:
    content: bytes
    url: str | None = None
    at: datetime | None = None
    content_type: str | None = None
    status: int = 200

    @property
    def is_mail(self) -> bool:
        return self.content_type == message.CONTENT_TYPE


def saved_format(name: str, start: bytes) -> str | None:
    """`har`, `warc`, `mhtml`, `eml`, `mbox` or `xml`, told from the first 4 kB. None for any other file."""
    suffix, text = PurePath(name).suffix.lower(), start.removeprefix(b"\xef\xbb\xbf").lstrip()
    if text.startswith(b"WARC/") or name.lower().endswith(".warc.gz"):
        return "warc"
    if suffix == ".har" or re.match(rb'\{\s*"log"\s*:\s*\{', text):
        return "har"
    if text.startswith(b"From ") and _HEADERS.match(text.partition(b"\n")[2]):
        return "mbox"
    if suffix in (".mhtml", ".mht") or b"\nSnapshot-Content-Location:" in text:
        return "mhtml"
    if suffix == ".eml" or (_HEADERS.match(text) and _MAIL_HEADER.search(text)):
        return "eml"
    return "xml" if is_xml_feed(start) else None


def unpack(name: str, content: Content) -> Iterator[Saved]:
    """WARC and mbox files are read as streams, so they may be of any size."""
    with open_bytes(content) as stream:
        start = stream.read(4096)
    if start:
        yield from _READERS.get(saved_format(name, start) or "", _page)(content)


def _whole(content: Content, most: int) -> bytes:
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    if size > most:
        raise DoorstepError(f"The file is {size:,} bytes long. The limit is {most:,}.")
    return content if isinstance(content, bytes) else content.read_bytes()


def _page(content: Content) -> Iterator[Saved]:
    body = _whole(content, LARGEST_BUNDLE)
    note, dated = _BROWSERS_NOTE.search(body[:4096]), _SINGLEFILE_DATE.search(body[:4096])
    at = None
    with suppress(ValueError):
        at = dated and datetime.strptime(dated[1].decode(), "%a %b %d %Y %H:%M:%S GMT%z")
    yield Saved(body, _address(note and (note[1] or note[2]).decode(errors="replace")), at)


def _mhtml(content: Content) -> Iterator[Saved]:
    try:
        archive = message_from_bytes(_headers_first(_whole(content, LARGEST_BUNDLE)))
        page = next((part for part in archive.walk() if part.get_content_type() == "text/html"), None)
    except RecursionError:
        raise DoorstepError("The MHTML file is damaged: its parts nest too deeply.") from None
    body = page.get_payload(decode=True) if page is not None else None
    if page is None or not isinstance(body, bytes):
        raise DoorstepError("The MHTML file holds no page.")
    url = "".join(str(archive["Snapshot-Content-Location"] or page["Content-Location"] or "").split())
    charset = page.get_content_charset()
    yield Saved(
        body, _address(url), read_moment(archive["Date"]), charset and f"text/html; charset={charset}"
    )


def _har(content: Content) -> Iterator[Saved]:
    """Only the bodies leave the file: its requests hold the user's cookies."""
    try:
        for entry in orjson.loads(_headers_first(_whole(content, LARGEST_BUNDLE)))["log"]["entries"]:
            reply, url = entry["response"], _address(entry["request"]["url"])
            body, status = reply.get("content", {}), int(reply["status"])
            kind = body.get("mimeType") or ""
            if not (url and body.get("text") and _READABLE.search(kind)):
                continue
            if body.get("encoding") == "base64":
                payload = base64.b64decode(body["text"])
            else:  # the browser has decoded it, whatever its charset was
                payload, kind = body["text"].encode(), f"{kind.partition(';')[0]}; charset=utf-8"
            yield Saved(
                payload,
                url,
                read_moment(entry.get("startedDateTime")),
                kind,
                200 if status == 304 else status,
            )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DoorstepError("The HAR file is damaged or cut short. Save it again, with content.") from None


def _warc(content: Content) -> Iterator[Saved]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    with open_bytes(content) as stream:
        try:
            for record in ArchiveIterator(stream):
                own, http = record.rec_headers, record.http_headers
                url, kind = _address(own["WARC-Target-URI"]), (http or own)["Content-Type"] or ""
                status = int(http.get_statuscode()) if http and record.rec_type == "response" else 200
                is_page = record.rec_type in ("response", "resource") and not 300 <= status < 400
                if is_page and url and _READABLE.search(kind):
                    body = record.content_stream().read(LARGEST + 1)
                    if len(body) <= LARGEST and record.raw_stream.read(1) == b"" and record.raw_stream.limit:
                        raise EOFError
                    yield Saved(body, url, read_moment(own["WARC-Date"]), kind, status)
        except (ArchiveLoadFailed, EOFError, ValueError, AttributeError, zlib.error):
            raise DoorstepError("The WARC file is damaged or cut short.") from None


def _eml(content: Content) -> Iterator[Saved]:
    yield _mail(_headers_first(_whole(content, message.LARGEST)))


def _mbox(content: Content) -> Iterator[Saved]:
    with TemporaryDirectory() as folder:
        path = content if isinstance(content, Path) else Path(folder, "mbox")
        if isinstance(content, bytes):
            path.write_bytes(content)
        with closing(mailbox.mbox(path, create=False)) as box:
            for key in box.iterkeys():
                yield _mail(box.get_bytes(key))


def _mail(content: bytes) -> Saved:
    return Saved(
        content, None, read_moment(BytesHeaderParser().parsebytes(content)["Date"]), message.CONTENT_TYPE
    )


def _headers_first(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").lstrip()


def _address(written: str | None) -> str | None:
    return written if written and is_web_url(written) and written.isprintable() else None


_READERS: dict[str, Callable[[Content], Iterator[Saved]]] = {
    "har": _har,
    "warc": _warc,
    "mhtml": _mhtml,
    "eml": _eml,
    "mbox": _mbox,
}
