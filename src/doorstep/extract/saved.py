"""Files that people save: pages, archives of pages, and mail, each with its address and date where known."""

import base64
import mailbox
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from email import message_from_bytes
from email.parser import BytesHeaderParser
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import orjson

from doorstep.extract.feeds import is_xml_feed
from doorstep.extract.feeds.tree import read_moment
from doorstep.extract.mail import message
from doorstep.extract.mail.message import read_mail
from doorstep.extract.page.dom.document import LARGEST
from doorstep.extract.page.reader import read_page, stated_url
from doorstep.extract.tables.rows import open_bytes
from doorstep.model import DoorstepError, Hints, Page, Reject, Remedy, UsageError
from doorstep.normalise import is_web_url
from doorstep.profiles import Profiles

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

NOWHERE = "unknown.invalid"
GIVE_ADDRESS = Remedy("Import it alone, with its address.", in_terminal="Give its address with --url.")
NEEDS_ADDRESS = f"the page doesn't say where it came from. {GIVE_ADDRESS.words}"

_HOST = re.compile(rb"""(?:href|src|action)=["'](?:https?:)?//([\w.-]{4,100})""")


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
    """Yield the pages or messages in a saved file. WARC and mbox files are streamed, so any size will do."""
    with open_bytes(content) as stream:
        start = stream.read(4096)
    if start:
        yield from _READERS.get(saved_format(name, start) or "", _page)(content)


def _whole(content: Content, most: int) -> bytes:
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    if size > most:
        raise DoorstepError(
            f"The file is {size:,} bytes long. The limit is {most:,}. Save fewer pages in each file."
        )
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
        raise DoorstepError(
            "The MHTML file is damaged: its parts nest too deeply. Save the page again as HTML."
        ) from None
    body = page.get_payload(decode=True) if page is not None else None
    if page is None or not isinstance(body, bytes):
        raise DoorstepError("The MHTML file holds no page. Save the page again as HTML.")
    url = "".join(str(archive["Snapshot-Content-Location"] or page["Content-Location"] or "").split())
    charset = page.get_content_charset()
    yield Saved(
        body, _address(url), read_moment(archive["Date"]), charset and f"text/html; charset={charset}"
    )


def _har(content: Content) -> Iterator[Saved]:
    """Yield the readable replies in a HAR file.

    Only the bodies leave the file: its requests hold the user's cookies.
    """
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
                    body = _decompressed(body, http["Content-Encoding"] if http else None)
                    yield Saved(body, url, read_moment(own["WARC-Date"]), kind, status)
        except (ArchiveLoadFailed, EOFError, ValueError, AttributeError, zlib.error):
            raise DoorstepError(
                "The WARC file is damaged or cut short. Download or record it again."
            ) from None


def _decompressed(body: bytes, encoding: str | None) -> bytes:
    """Unpack a Brotli or Zstandard body, or return it as it is.

    warcio undoes only gzip and deflate. Some archivers unpack a body and leave its header as it was.
    """
    import brotli
    import zstandard

    with suppress(brotli.error, zstandard.ZstdError):
        if (encoding or "").lower() == "br":
            return bytes(brotli.Decompressor().process(body, output_buffer_limit=LARGEST + 1))
        if (encoding or "").lower() == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(LARGEST + 1)
    return body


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


def read_saved(saved: Saved, name: str, hints: Hints, profiles: Profiles | None) -> tuple[Page, str | None]:
    """The page, and its address if that is known.

    An address is never guessed, as a wrong one would give listings wrong ids. Without one, only the
    listings that have a whole link of their own are read. Those with an id but no link go under `name`.
    """
    if saved.is_mail:
        return read_mail(saved.content, hints, profiles), None

    def read(url: str) -> Page:
        kind, status = saved.content_type, saved.status
        page = read_page(saved.content, url, status=status, content_type=kind, hints=hints, profiles=profiles)
        for listing in page.listings:
            listing.photos = [photo for photo in listing.photos if not _is_a_saved_copy(photo, name)]
        return page

    is_feed = is_xml_feed(saved.content)
    if url := saved.url or (None if is_feed else stated_url(saved.content)):
        return read(url), url
    page = read(f"https://{NOWHERE}/")
    if page.kind == "unreadable" and not is_feed:
        portal = _portal_in(saved.content, profiles)  # its profile knows its block page
        if portal and (as_its_own := read(portal)).kind == "blocked":
            return as_its_own, None
        return Page(kind="unreadable", evidence=NEEDS_ADDRESS), None
    return _without_guesses(page, name), None


def _is_a_saved_copy(photo: str, name: str) -> bool:
    """Whether a photo's URL leads into the folder that a browser saved beside the page.

    The portal has no such folder as `NAME_files`.
    """
    folder = unquote(photo).rpartition("/")[0].rpartition("/")[2]
    return bool(re.fullmatch(rf".+_files|{re.escape(name)}[_-][^\W\d_]+", folder))


def _portal_in(content: bytes, profiles: Profiles | None) -> str | None:
    urls = (f"https://{host.decode()}/" for host, _ in Counter(_HOST.findall(content)).most_common(10))
    return next((url for url in urls if profiles and profiles.for_url(url)), None)


def _without_guesses(page: Page, name: str) -> Page:
    for listing in page.listings:
        listing.photos = [photo for photo in listing.photos if NOWHERE not in photo]
        if listing.url is None:
            listing.source = name
    for reject in page.rejects:
        reject.source = name
    lost = [row for row, listing in enumerate(page.listings, 1) if listing.source == NOWHERE]
    if lost and len(lost) == len(page.listings):
        return Page(kind="unreadable", evidence=NEEDS_ADDRESS)
    return replace(
        page,
        listings=[listing for listing in page.listings if listing.source != NOWHERE],
        rejects=[*page.rejects, *(Reject(row=row, reason=NEEDS_ADDRESS, source=name) for row in lost)],
        next_url=None if NOWHERE in (page.next_url or "") else page.next_url,
        find_searches=lambda: [one for one in page.searches if NOWHERE not in one.url],
    )


def read_saved_file(
    name: str, content: Content, url: str | None, hints: Hints, profiles: Profiles | None
) -> Page:
    """Read all of a saved file as one page. Of a listing that it shows several times, the last counts."""
    check_address(url)
    pages = [
        read_saved(replace(saved, url=url or saved.url), PurePath(name).stem, hints, profiles)[0]
        for saved in unpack(name, content)
    ]
    if not pages:
        raise DoorstepError(f"{name} holds no page and no message. Choose a saved page or an e-mail.")
    if len(pages) == 1 and pages[0].evidence == NEEDS_ADDRESS:
        raise UsageError(f"{name} does not say where it came from.", GIVE_ADDRESS)
    shown = [page for page in pages if page.listings]
    if len(shown) <= 1:
        return next(iter(shown or [page for page in pages if page.kind != "unreadable"] or pages))
    listings = {(one.source, one.external_id): one for page in shown for one in page.listings}
    rejects = [reject for page in shown for reject in page.rejects]
    return Page(kind="search", listings=list(listings.values()), rejects=rejects)


def check_address(url: str | None) -> None:
    if url is not None and not is_web_url(url):
        raise UsageError(
            "A saved page's address must start with http:// or https://.",
            Remedy(
                "Copy it whole from the browser.",
                in_terminal="Give --url all of it, as the browser shows it.",
            ),
        )
