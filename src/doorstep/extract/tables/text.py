"""A cell's text without the markup and placeholders that scrapers and spreadsheets leave in it."""

import html
import re
import unicodedata

from doorstep.extract.tables.rows import Exact

_TAG = re.compile(
    r"</?(?:span|div|p|br|a|b|i|em|strong|su[bp]|li|ul|h\d|t[dr]|d[dt]|font|small|img)\b[^<>]*>", re.I
)
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/h\d)\b[^<>]*>", re.I)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_ENTITY = re.compile(r"&#?\w{2,8};")
_KEPT_AS_TEXT = re.compile(
    r'="([^"]*)"|\'([=+@\d-].*)|\[\'([^\']*)\'\]', re.S
)  # ="007", '007, ['a list of one']
_NOTHING = frozenset(
    [
        "-",
        "--",
        "–",
        "—",
        "?",
        ".",
        "n/a",
        "n.a.",
        "na",
        "nan",
        "nat",
        "<na>",
        "null",
        "none",
        "nil",
        "\\n",
        "[]",
    ]
) | {"unknown", "undefined", "not specified", "#n/a", "#value!", "#ref!", "#div/0!"}


def clean(cell: str) -> str:
    """Empty for a cell that only says that it has no value."""
    if not cell or type(cell) is Exact:
        return cell
    text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if text[:1] in "='[" and (kept := _KEPT_AS_TEXT.fullmatch(text)):
        text = kept[kept.lastindex or 0]
    if "<" in text and _TAG.search(text):
        from selectolax.lexbor import LexborHTMLParser

        tree = LexborHTMLParser(_BREAK.sub("\n", text))
        tree.strip_tags(["script", "style", "del", "s", "strike"])  # what is struck out no longer holds
        text = tree.text()
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = text.strip().replace("\r\n", "\n")
    return "" if len(text) < 14 and text.lower() in _NOTHING else text
