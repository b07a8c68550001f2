"""A fetched page or JSON reply, decoded and parsed once. Each view of it is built when first used."""

import re
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from doorstep.extract.charsets import decode_markup
from doorstep.extract.page.data.literal import loose_json
from doorstep.extract.page.data.schema_org import json_ld, microdata
from doorstep.extract.page.data.state import States
from doorstep.extract.page.dom.locale import page_locale
from doorstep.extract.page.dom.screen import DEEPEST, Screen, too_deep
from doorstep.extract.page.dom.styles import Styles
from doorstep.model import DoorstepError, Hints
from doorstep.normalise import Locale

LARGEST = 20_000_000  # bytes
MOST_TAGS = 400_000
MOST_ATTRIBUTES = 5000  # of one tag
TAGS_QUICK_AT_ANY_DEPTH = 20_000

_SOUGHT = ("base", "link", "meta", "script")
_JSON_START = re.compile(r"""\s*(?:\)\]\}',?\s*)?(?=\{\s*["}]|\[\s*[\[{\]])""")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_PLAIN_LINK = re.compile(r"(?:https?://[\w.:-]+)?/(?!/)\S*")
_ENCODED_TWICE = re.compile("[ÂÃ][\x80-\xbfŸ„–œ]|â[\x80\x82€‚][\x80-\xbf™“”œž]")
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
_LONG_TAG = 20_000  # characters
_ATTRIBUTE = r"""[\s/]*+[^\s/<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/<>]*+(?:{_ATTRIBUTE}){{{MOST_ATTRIBUTES + 1}}}")
_NEEDS_NO_END = re.compile(
    "area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|source|td|th|tr|wbr"
)


class Document:
    def __init__(self, source: str, utf8: bytes, url: str, status: int, data: Any) -> None:
        self.source = source
        self._utf8 = utf8
        self.url = url
        self.status = status
        self.data = data  # the value of a JSON reply; None for HTML
        self.known_country: str | None = None  # by the portal's profile, so the page need not be searched
        self._locales: dict[Hints, Locale] = {}

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """The parsed HTML, which is empty for a JSON reply."""
        markup = self._utf8 if self.data is None else ""
        return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)

    @cached_property
    def body(self) -> LexborNode:
        return self.tree.body or self.tree.create_node("body")

    @cached_property
    def elements(self) -> dict[str, list[LexborNode]]:
        """The elements of each tag in `_SOUGHT`, found in one walk of the tree."""
        found: dict[str, list[LexborNode]] = {tag: [] for tag in _SOUGHT}
        for element in self.tree.css(",".join(_SOUGHT)):
            found[(element.tag or "").lower()].append(element)
        return found

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.body)

    @property
    def text(self) -> str:
        """The visible text, a line a block."""
        return self.screen.text

    @cached_property
    def title(self) -> str:
        title = self.tree.css_first("title:not(svg *)")
        return " ".join(title.text().split()) if title else ""

    @cached_property
    def meta(self) -> dict[str, str]:
        """The first content of each `<meta>`, by its name or property in lower case."""
        found: dict[str, str] = {}
        for tag in self.elements["meta"]:
            attributes = tag.attributes
            name = attributes.get("property") or attributes.get("name") or attributes.get("http-equiv")
            if name and (content := attributes.get("content")):
                found.setdefault(name.lower(), content.strip())
        return found

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.tree)

    @cached_property
    def json_ld(self) -> list[dict[str, Any]]:
        return json_ld(self.elements["script"])

    @cached_property
    def microdata(self) -> list[dict[str, Any]]:
        return microdata(self.tree)

    @cached_property
    def states(self) -> States:
        """Embedded app state by name: `document.states.get("__NEXT_DATA__")`."""
        return States(self.tree, self.elements["script"])

    def locale(self, hints: Hints = Hints()) -> Locale:
        if hints not in self._locales:
            self._locales[hints] = page_locale(
                self.tree, self.meta, self.source, self.url, hints, self.known_country
            )
        return self._locales[hints]

    @cached_property
    def base_url(self) -> str:
        stated = next((tag.attrs.sget("href") for tag in self.elements["base"]), "")
        return _web_address(self.url, stated) or self.url

    def absolute(self, href: str | None) -> str | None:
        """Where a link leads; None unless that is a web address other than a place on this page."""
        href = (href or "").strip()
        if not href or (href[0] == "#" and not href.startswith(("#/", "#!"))):
            return None
        if _PLAIN_LINK.fullmatch(href) and "/." not in href and self._origin:
            return self._origin + href if href[0] == "/" else href
        return _web_address(self.base_url, href)

    @cached_property
    def _origin(self) -> str:
        found = re.match(r"https?://[^/?#]+", self.base_url)
        return found[0] if found else ""


def open_document(
    content: bytes, url: str, *, status: int = 200, content_type: str | None = None
) -> Document:
    if len(content) > LARGEST:
        raise DoorstepError(
            f"The page is {len(content):,} bytes long. The limit is {LARGEST:,}. "
            "Use a page that shows fewer homes."
        )
    source, utf8 = _decode(content, content_type)
    if opening := _JSON_START.match(source):
        data = loose_json(source[opening.end() :])
        if data is not None:
            return Document(source, utf8, url, status, data)
    _refuse_if_too_intricate(source, utf8)
    return Document(source, utf8, url, status, None)


def _decode(content: bytes, content_type: str | None) -> tuple[str, bytes]:
    """The text, and the same as UTF-8 for the parser. Most pages come as that, and need no copy."""
    stated = _CHARSET.search(content_type or "")
    label = stated[1].lower() if stated else None
    source, mended = decode_markup(content, label), 0
    if "Ã" in source or "Â" in source:
        source, mended = _ENCODED_TWICE.subn(_decoded_again, source)
    has_no_bom = content[:1].isascii()
    is_as_sent = label == "utf-8" and has_no_bom and not mended and "\ufffd" not in source
    return source, content if is_as_sent else source.encode(errors="ignore")


def _decoded_again(found: re.Match[str]) -> str:
    """Mend UTF-8 that was read as Latin-1 or Windows-1252 on its way into the page: `mÂ²` gives `m²`."""
    written = b"".join(char.encode("latin-1" if char <= "\xff" else "cp1252") for char in found[0])
    return written.decode(errors="replace")


def _refuse_if_too_intricate(source: str, utf8: bytes) -> None:
    """Raise an error for a page with too many tags, attributes or levels.

    Building a tree takes time in the square of its depth and of a tag's attributes.
    """
    for at in range(_LONG_TAG, len(source), _LONG_TAG):  # only a very long tag can have too many
        start = source.rfind("<", max(0, at - 2 * _LONG_TAG), at)
        if 0 <= start < at - _LONG_TAG and _CROWDED_TAG.match(source, start):
            raise DoorstepError(
                f"A tag of the page has over {MOST_ATTRIBUTES:,} attributes, which is the limit. "
                "Use another page of the site."
            )
    tags = len(utf8) - len(utf8.replace(b"<", b""))  # quicker than `count`
    if tags > MOST_TAGS:
        raise DoorstepError(
            f"The page has {tags:,} tags. The limit is {MOST_TAGS:,}. Use a page that shows fewer homes."
        )
    if tags <= TAGS_QUICK_AT_ANY_DEPTH:
        return
    opened: list[str] = []
    for closing, name in _TAG.findall(source):
        if not closing:
            if not _NEEDS_NO_END.fullmatch(name.lower()):
                opened.append(name)
        elif name in opened:
            while opened.pop() != name:
                pass
        if len(opened) > 4 * DEEPEST:  # tags inside scripts and comments are counted too
            raise too_deep()


def _web_address(base: str, href: str) -> str | None:
    try:
        url = urljoin(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None
