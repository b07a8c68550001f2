"""Finds what a profile's rules point at in a document."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from doorstep.extract.document import Document
from doorstep.extract.profiled.text import text_of
from doorstep.extract.screen import HIDDEN
from doorstep.model import Attribute
from doorstep.model.text import fold
from doorstep.sources import Profile, Rule

JSON_LD = "json-ld"
_BLANK = re.compile(r"\{(\w*)\}")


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
        if not self._shown:
            screen = self.document.screen
            boxes = zip(screen.nodes, screen.marks, strict=True)
            self._shown.update(box.mem_id for box, mark in boxes if not mark & HIDDEN)
        return node.mem_id in self._shown

    def select(self, css: str) -> list[LexborNode]:
        """An empty selector is the card itself."""
        if self.node is None:
            return []
        if css not in self._selected:
            self._selected[css] = self.node.css(css) if css else [self.node]
        return self._selected[css]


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
    return next((value for rule in rules for value in values(rule, scope)), None)


def marker(rules: Iterable[Rule], scope: Scope) -> str | None:
    """Words for the first rule that finds something visible or true."""
    for rule in rules:
        if rule.css and not (rule.regex or rule.attribute):  # the element alone is the sign
            found = any(map(scope.is_shown, scope.select(rule.css)))
        else:
            found = any(values(rule, scope, shown_only=True))
        if found:
            return rule.origin
    return None


def values(rule: Rule, scope: Scope, *, shown_only: bool = False) -> Iterator[Attribute]:
    """Empty text comes only from `map`, and says that the page itself gives no value."""
    if rule.css is None:
        for found in _look(rule, scope):
            yield from _refined(rule, found, scope.profile)
        return
    for node in scope.select(rule.css):
        refined = _refined(rule, _content(node, rule.attribute), scope.profile)
        if refined and (not shown_only or scope.is_shown(node)):
            yield from refined


def json_of(rule: Rule, scope: Scope) -> Any:
    if rule.json is None:
        return None
    if rule.script is None:
        return rule.json(scope.record)
    document = scope.document
    return rule.json(document.json_ld if rule.script == JSON_LD else document.states.get(rule.script))


def is_ignored(value: Attribute, profile: Profile) -> bool:
    return isinstance(value, str) and any(pattern.fullmatch(value) for pattern in profile.ignore)


def _look(rule: Rule, scope: Scope) -> Iterable[Any]:
    if rule.json is not None:
        return _items(json_of(rule, scope))
    if rule.label is not None:
        return (scope.facts.get(rule.label),)
    if rule.url is not None:
        return (_captured(match) for match in rule.url.finditer(urlsplit(scope.url).path))
    return (rule.value,)


def _items(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found]


def _content(node: LexborNode, attribute: str | None) -> str:
    if attribute is None:
        return text_of(node)
    if attribute == "html":
        return html.unescape(node.html or "")
    return node.attrs.sget(attribute).strip()


def _refined(rule: Rule, found: Any, profile: Profile) -> list[Attribute]:
    if isinstance(found, dict):
        text = _filled(rule.format or "", found)
        return [text] if text else []
    if not isinstance(found, str | int | float) or found == "" or is_ignored(found, profile):
        return []
    if not (rule.regex or rule.map or rule.format):
        return [found]
    text = str(found).lower() if isinstance(found, bool) else str(found)
    if rule.regex is None:
        return [_mapped(rule, found, {"": text})]
    return [
        _mapped(rule, part, {"": part, **{str(n): group for n, group in enumerate(match.groups(), 1)}})
        for match in rule.regex.finditer(text)
        if (part := _captured(match).strip())
    ]


def _mapped(rule: Rule, found: Attribute, blanks: dict[str, Any]) -> Attribute:
    if rule.map and (word := rule.map.get(fold(blanks[""]))) is not None:
        found = blanks[""] = word
    return _filled(rule.format, blanks) if rule.format and found != "" else found


def _captured(match: re.Match[str]) -> str:
    return (match[1] or "") if match.re.groups else match[0]


def _filled(template: str, blanks: dict[str, Any]) -> str:
    """Nothing, unless every blank has a value."""
    if any(blanks.get(name) in (None, "") for name in _BLANK.findall(template)):
        return ""
    return _BLANK.sub(lambda blank: str(blanks[blank[1]]), template)
