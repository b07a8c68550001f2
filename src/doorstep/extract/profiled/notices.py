"""A quick look for a removal notice, which spares most live listings the thorough one."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from doorstep.extract.document import Document
from doorstep.normalise import Locale

REACH = 3000  # characters on either side of the heading
MOST_HEADINGS = 3

_NO_STATEMENT = frozenset(("script", "style", "noscript", "svg", "nav", "select", "-comment"))


def may_say_removed(document: Document, locale: Locale) -> bool:
    """Hidden text counts here, so a yes proves nothing."""
    headings = document.tree.tags("h1")
    if not 1 <= len(headings) <= MOST_HEADINGS:
        return True
    return any(locale.words.gone.find(_text_around(heading)) for heading in headings)


def _text_around(node: LexborNode) -> str:
    pieces = [*reversed(_text_beside(node, "prev")), _text(node), *_text_beside(node, "next")]
    return " ".join(" ".join(pieces).split())


def _text_beside(node: LexborNode, side: str) -> list[str]:
    """The nearest first."""
    pieces, room = [], REACH
    for neighbour in _neighbours(node, side):
        text = _text(neighbour)
        pieces.append(text[-room:] if side == "prev" else text[:room])
        if (room := room - len(text)) <= 0:
            break
    return pieces


def _neighbours(node: LexborNode | None, side: str) -> Iterator[LexborNode]:
    while node is not None and node.tag != "body":
        beside = getattr(node, side)
        while beside is not None:
            if beside.tag not in _NO_STATEMENT:
                yield beside
            beside = getattr(beside, side)
        node = node.parent


def _text(node: LexborNode) -> str:
    return node.text(separator=" ", strip=True, skip_empty=True)
