"""A cell's text without the markup and placeholders that scrapers and spreadsheets leave in it."""

import ast
import html
import re
import unicodedata
import warnings
from itertools import pairwise

from doorstep.extract.tables.rows import Exact

_TAG = re.compile(
    r"</?(?:span|div|p|br|a|b|i|em|strong|su[bp]|li|ul|h\d|t[dr]|d[dt]|font|small|img)\b[^<>]*>", re.I
)
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/h\d)\b[^<>]*>", re.I)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_ENTITY = re.compile(r"&#?\w{2,8};")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"|\'([=+@\d-].*)', re.S)  # ="007", '007
_LITERAL = re.compile(r"""\[[^{]*\]|\(u?['"].*,.*\)|b'.*'|b".*\"""", re.S)
_GARBLED_SIGNS = {
    sign.encode().decode(encoding, "replace"): sign
    for sign in "€£¥₦₹₺₽₱\u202f\xa0"
    for encoding in ("cp1252", "latin-1", "mac-roman")
} | {"\x80": "€"}
_LOST_SIGN = re.compile(r"\ufffd+|Â(?= |$)|^\?+(?= ?\d)")
_LONGEST_LITERAL = 100_000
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
) | {
    "unknown",
    "undefined",
    "not specified",
    "#n/a",
    "#value!",
    "#ref!",
    "#div/0!",
    "no information",
    "no_information",
    "inf",
}


def clean(cell: str, gap: str = " ") -> str:
    """A cell's text without markup or placeholders.

    Empty for a cell that only says that it has no value. `gap` goes between the items of a list.
    """
    if not cell or type(cell) is Exact:
        return cell
    text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if text[-1:] in "])'\"" and (items := _items(text)) is not None:
        text = _joined([item for item in map(clean, items) if item], gap)
    if text[:1] in "='" and (kept := _KEPT_AS_TEXT.fullmatch(text)):
        text = kept[kept.lastindex or 0]
    if "<" in text and _TAG.search(text):
        from selectolax.lexbor import LexborHTMLParser

        tree = LexborHTMLParser(_BREAK.sub("\n", text))
        tree.strip_tags(["script", "style", "del", "s", "strike"])  # what is struck out no longer holds
        text = tree.text()
    elif "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = text.strip().replace("\r\n", "\n")
    return "" if len(text) < 15 and text.lower() in _NOTHING else text


def is_no_place(text: str) -> bool:
    """Whether a text is a flag or a placeholder, where a place's name should be."""
    return text.lower() in ("0", "0.0", "-1", "true", "false")


def with_signs_mended(price: str) -> str:
    """A price with its garbled currency sign restored.

    `â‚¬ 500` is `€ 500` that was once read in the wrong encoding. A sign that was lost is left out.
    """
    if not price.isascii():
        for garbled, sign in _GARBLED_SIGNS.items():
            price = price.replace(garbled, sign)
    return _LOST_SIGN.sub(" ", price).strip() or price


def _items(text: str) -> list[str] | None:
    """The items of a list, tuple or bytes as Python prints them, which scrapers leave in cells. Else None."""
    if len(text) > _LONGEST_LITERAL or not _LITERAL.fullmatch(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
            found = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    items = []
    for node in found.elts if isinstance(found, ast.List | ast.Tuple) else [found]:
        match node:
            case ast.Constant(bytes(value)):
                items.append(value.decode(errors="replace"))
            case ast.Constant(str(value)):
                items.append(value)
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()) | ast.Name("nan" | "null"):
                items.append(ast.unparse(node))
            case _:
                return None
    return items


def _joined(items: list[str], gap: str) -> str:
    """Join items with `gap`, but two numbers with a comma, or `[120, 130]` would read as 120 130."""
    rest = (f"{', ' if one[-1].isdigit() and two[0].isdigit() else gap}{two}" for one, two in pairwise(items))
    return "".join([*items[:1], *rest])
