"""Bytes to an XML tree, with entities off and within limits."""

import re
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from html import escape
from html.entities import html5
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from doorstep.extract.charsets import decode_markup
from doorstep.model import DoorstepError
from doorstep.normalise import is_web_url

LARGEST = 50_000_000  # bytes once unpacked, which is the sitemap protocol's own limit
MOST_TAGS = 2_000_000

_GZIP = b"\x1f\x8b"
_START = 4096
_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe \t\r\n"
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_FIRST_TAG = re.compile(rb"<(?:[\w.-]+:)?([A-Za-z][\w.-]*)")
_ROOTS = (b"rss", b"feed", b"rdf", b"urlset", b"sitemapindex", b"trovit", b"kyero")
_DECLARATION = re.compile(r"^<\?xml[^>]*>")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FLAW = re.compile(
    rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|{_CONTROL.pattern}"
    r"|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(?:\w{1,32};)?",
    re.DOTALL,
)
_DECLARED_ROOT = re.compile(rb"<!DOCTYPE\s+(?!html)[\w:]+\s*\[", re.IGNORECASE)


def is_xml_feed(content: bytes) -> bool:
    """Whether bytes start like a feed, a sitemap or an agency's file. XHTML does not count."""
    try:
        start = _unpacked(content[: 4 * _START], _START)[:_START]
    except DoorstepError:
        return False
    start = start.replace(b"\0", b"").lstrip(_MARKS_AND_SPACE)
    first = _FIRST_TAG.search(_COMMENT.sub(b"", start)) if start.startswith(b"<") else None
    if first and (first[1].lower() in _ROOTS or (first[1] == b"root" and b"<kyero" in start)):
        return True
    return start.startswith((b"<?xml", b"<!")) and bool(_DECLARED_ROOT.search(start))


def parse_xml(content: bytes) -> Element:
    """Parse XML, with tags in lower case and without their namespaces, which feeds often get wrong.

    Those of Media RSS, which describe a picture and not its item, begin with `media_`.
    """
    content = _unpacked(content, LARGEST + 1)
    if len(content) > LARGEST:
        raise DoorstepError(f"The XML is over the limit of {LARGEST:,} bytes. Split it into smaller files.")
    if content.count(b"<") > MOST_TAGS:
        raise DoorstepError(f"The XML is over the limit of {MOST_TAGS:,} tags. Split it into smaller files.")
    try:
        root: Element = fromstring(_FLAW.sub(_mended, _text(content)))
    except DefusedXmlException:
        raise DoorstepError(
            "The XML declares entities, which are never expanded. Export it again without them."
        ) from None
    except (ParseError, ValueError, LookupError) as error:
        raise DoorstepError(f"The XML can't be read: {error}. Download or export it again.") from None
    for element in root.iter():
        namespace, _, name = element.tag.lower().rpartition("}")
        element.tag = f"media_{name}" if "search.yahoo.com/mrss" in namespace else name
    return root


def text_at(element: Element, *paths: str) -> str:
    """The text at the first of these paths that has any."""
    texts = (" ".join(found.itertext()).strip() for path in paths for found in element.iterfind(path))
    return next(filter(None, texts), "")


def web_link(base: str, written: str | None) -> str | None:
    try:
        url = urljoin(base, written.strip()) if written and written.strip() else ""
    except ValueError:
        return None
    return url if is_web_url(url) else None


def read_moment(written: object) -> datetime | None:
    """Read a time that is written as ISO 8601 or as in mail, in UTC."""
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = read(str(written))
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _text(content: bytes) -> str:
    """Decode a feed and drop its XML declaration.

    The parser reads no Shift_JIS or the like, and a file that was saved again may misname its encoding.
    """
    text = decode_markup(content)
    return _DECLARATION.sub("", text.lstrip(), count=1)


def _mended(flaw: re.Match[str]) -> str:
    """Valid XML for a bare `&`, an entity of HTML, or a control character."""
    written = flaw[0]
    if written.startswith("<!["):
        return _CONTROL.sub(" ", written)
    return escape(_CONTROL.sub(" ", html5.get(written[1:], written) if written.endswith(";") else written))


def _unpacked(content: bytes, most: int) -> bytes:
    try:
        return (
            zlib.decompressobj(wbits=31).decompress(content, most) if content.startswith(_GZIP) else content
        )
    except zlib.error as error:
        raise DoorstepError(
            f"The gzip file is damaged: {error}. Download it again, and use the new copy."
        ) from None
