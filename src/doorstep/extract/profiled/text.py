"""The text of one element, as a reader sees it."""

import html
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.screen import HIDDEN, STRUCK, Screen

_TAG = re.compile(r"</?(?:p|br|div|ul|li|b|i|em|strong|span|h[1-6])\b[^<>]*>", re.IGNORECASE)


def without_markup(text: str) -> str:
    """A description in JSON is often a piece of HTML."""
    body = LexborHTMLParser(text).body if _TAG.search(text) else None
    return text_of(body) if body else html.unescape(text)


def text_of(node: LexborNode) -> str:
    """A line a block, without what is hidden or struck out inside the element, such as an old price."""
    if node.is_text_node:
        return " ".join((node.text_content or "").split())
    child = node.first_child
    if child is None:
        return ""
    if child.is_text_node and child.next is None:  # most elements, and much the quicker way
        return " ".join((child.text_content or "").split())
    screen = Screen(node)
    unread = (HIDDEN | STRUCK) & ~screen.marks[0]
    pieces = zip(screen.texts, screen.holders, screen.starts_line, strict=True)
    return "".join(
        ("\n" if starts_line else " ") + text
        for text, holder, starts_line in pieces
        if not screen.marks[holder] & unread
    ).strip()
