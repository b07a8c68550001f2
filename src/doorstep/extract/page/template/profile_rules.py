"""Finds what a profile's rules point at in a document."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.screen import HIDDEN, STRUCK, Screen, is_plainly_shown
from doorstep.model import Attribute
from doorstep.model.text import fold
from doorstep.profiles import Profile, Rule

_TAG = re.compile(r"</?(?:p|br|div|ul|li|b|i|em|strong|span|h[1-6])\b[^<>]*>", re.IGNORECASE)

LONGEST_BADGE = 120  # characters

JSON_LD = "json-ld"
_SCALARS = frozenset((str, int, float, bool))


def without_markup(text: str) -> str:
    """A text without its tags and entities, as a description in JSON is often a piece of HTML."""
    body = LexborHTMLParser(text).body if _TAG.search(text) else None
    return text_of(body) if body else html.unescape(text)


def text_of(node: LexborNode) -> str:
    """An element's text, a line for each block, without what is hidden or struck out."""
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


@dataclass(slots=True)
class Scope:
    """What rules look at: a whole page, or one card of it."""

    document: Document
    profile: Profile
    url: str
    node: LexborNode | None
    record: Any
    facts: dict[str, Attribute] = field(default_factory=dict)  # by folded label
    _shown: set[int] = field(default_factory=set)  # shared by a page and its cards
    _selected: dict[str, list[LexborNode]] = field(default_factory=dict)

    def within(self, root: Any) -> "Scope":
        node, record = (root, None) if isinstance(root, LexborNode) else (self.node, root)
        return Scope(self.document, self.profile, self.url, node, record, _shown=self._shown)

    def is_shown(self, node: LexborNode) -> bool:
        badge = (node, node.parent, node.parent and node.parent.parent)  # further out, it may be a tab
        if any(self.document.styles.hides(box) for box in badge if box and _is_short(box)):
            return False
        if is_plainly_shown(node):
            return True
        if not self._shown:
            screen = self.document.screen
            boxes = zip(screen.nodes, screen.marks, strict=True)
            self._shown.update(box.mem_id for box, mark in boxes if not mark & HIDDEN)
        return node.mem_id in self._shown

    def select(self, css: str) -> list[LexborNode]:
        """The elements that a selector finds. An empty selector gives the card itself."""
        if self.node is None:
            return []
        if css not in self._selected:
            self._selected[css] = self.node.css(css) if css else [self.node]
        return self._selected[css]

    def select_lazily(self, css: str) -> Iterator[LexborNode]:
        """Yield the elements that a selector finds.

        The first mostly does, so the rest are sought only when asked for.
        """
        if not css or self.node is None or css in self._selected:
            yield from self.select(css)
        elif (first := self.node.css_first(css)) is None:
            self._selected[css] = []
        else:
            yield first
            yield from self.select(css)[1:]


def _is_short(node: LexborNode) -> bool:
    return node.is_element_node and len(node.text(strip=True)) <= LONGEST_BADGE


def roots(rules: Iterable[Rule], scope: Scope) -> list[Any]:
    """The elements, or the JSON objects, of the first rule that finds any."""
    for rule in rules:
        if rule.css:
            found: list[Any] = list({node.mem_id: node for node in scope.select(rule.css)}.values())
        else:
            found = [item for item in _items(json_of(rule, scope)) if isinstance(item, dict)]
        if found:
            return found
    return []


def first(rules: Iterable[Rule], scope: Scope) -> Attribute | None:
    for rule in rules:
        if found := values(rule, scope):
            return found[0]
    return None


def marker(rules: Iterable[Rule], scope: Scope) -> str | None:
    """Words for the first rule that finds something visible or true."""
    for rule in rules:
        if rule.css and not (rule.regex or rule.attribute):  # the element alone is the sign
            found = any(map(scope.is_shown, scope.select(rule.css)))
        else:
            found = any(values(rule, scope, shown_only=True))
        if found:
            return f"The page has the portal's own sign for it ({rule.origin})"
    return None


def values(rule: Rule, scope: Scope, *, every: bool = False, shown_only: bool = False) -> list[Attribute]:
    """What the first element that fits gives, or `every` one. Empty text says that the page has no value."""
    if rule.css is None:
        return _refined(rule, _look(rule, scope), scope)
    found: list[Attribute] = []
    for node in scope.select(rule.css) if every or rule.regex else scope.select_lazily(rule.css):
        refined = _refined(rule, [_content(node, rule.attribute)], scope)
        if refined and (not shown_only or scope.is_shown(node)):
            found += refined
            if not every:
                break
    return found


def json_of(rule: Rule, scope: Scope) -> Any:
    if rule.json is None:
        return None
    if rule.script is None:
        return rule.json(scope.record)
    document = scope.document
    return rule.json(document.json_ld if rule.script == JSON_LD else document.states.get(rule.script))


def _look(rule: Rule, scope: Scope) -> list[Any]:
    if rule.json is not None:
        return _items(json_of(rule, scope))
    if rule.label is not None:
        return [scope.facts.get(rule.label)]
    if rule.url is not None:
        return [_captured(match) for match in rule.url.finditer(urlsplit(scope.url).path)]
    return [rule.value]


def _items(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found]


def _content(node: LexborNode, attribute: str | None) -> str:
    if attribute is None:
        return text_of(node)
    if attribute == "html":
        return (node.html or "").replace("&amp;", "&")
    return node.attrs.sget(attribute).strip()


def _refined(rule: Rule, items: list[Any], scope: Scope) -> list[Attribute]:
    profile = scope.profile
    refined: list[Attribute] = []
    for item in items:
        if type(item) is dict:
            if rule.format and (text := _filled(rule.format, item, scope)):
                refined.append(text)
        elif type(item) not in _SCALARS or item == "" or (profile.ignore and profile.ignores(item)):
            continue
        elif rule.regex:
            for match in rule.regex.finditer(str(item)):
                if part := _captured(match).strip():
                    refined.append(_reworded(rule, part, scope, match))
        else:
            refined.append(_reworded(rule, item, scope) if rule.map or rule.format else item)
    return refined


def _reworded(rule: Rule, found: Attribute, scope: Scope, match: re.Match[str] | None = None) -> Attribute:
    if rule.map:
        found = rule.map.get(fold(str(found)), found)
    if not rule.format or found == "":
        return found
    groups = dict(zip("123456789", match.groups(), strict=False)) if match else {}
    return _filled(rule.format, {"": found, **groups}, scope)


def _captured(match: re.Match[str]) -> str:
    return (match[1] or "") if match.re.groups else match[0]


def _filled(template: tuple[str, ...], blanks: dict[str, Any], scope: Scope) -> str:
    """The template with its blanks filled in, or "" if one has no value."""
    parts = list(template)
    for at in range(1, len(parts), 2):
        if parts[at] == "page_path":
            parts[at] = urlsplit(scope.document.url).path.rstrip("/")
            continue
        value = blanks.get(parts[at])
        if type(value) not in _SCALARS or value == "":
            return ""
        parts[at] = str(value)
    return "".join(parts)
