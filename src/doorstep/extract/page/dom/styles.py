"""Which elements a page's own `<style>` tags hide or strike out.

Style sheets can be a megabyte long, so only the rules for a few properties are parsed, and only on demand.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

MOST_RULES = 10_000  # for one property
MOST_SEARCHES = 100  # of the tree, each for one selector
LONGEST_RULE = 4000  # characters of its selectors

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SELECTOR = re.compile(r"(?:[^,(]|\([^()]*\)|\()+")
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_TAG = re.compile(r"(?:^|[\s>+~])[a-zA-Z]")
_COMBINATOR = re.compile(r"[\s>+~]")
_OPENED = re.compile(r"(?<![a-z])(?:active|show|shown|open|visible|current)$")


class _Rule(NamedTuple):
    selector: str
    names: frozenset[str]  # the classes and ids that an element and its ancestors must have
    rank: tuple[bool, int, int, int, int]  # importance, specificity and position: the highest wins
    is_conditional: bool  # inside `@media` or the like


class _Property:
    """The rules that give a CSS property one value, such as `display: none`, and those that undo it."""

    def __init__(self, css: str, name: str, value: str) -> None:
        self._css = css
        self._sets = re.compile(rf"{name}\s*:\s*{value}[^;{{}}]*")
        self._undoes = re.compile(rf"{name}\s*:\s*+(?!{value})[^;{{}}]*")
        self.setting = _by_subject(
            # A page that runs its scripts drops the class `no-js`.
            rule
            for rule in _rules(css, self._sets)
            if rule.names and not rule.is_conditional and ".no-js" not in rule.names
        )

    @cached_property
    def undoing(self) -> dict[str, list[_Rule]]:
        """The rules that give another value, at any width of screen."""
        return _by_subject(_rules(self._css, self._undoes))

    def is_undone_inline(self, element: LexborNode) -> bool:
        return bool(self._undoes.search(element.attrs.sget("style")))


class Styles:
    """The style sheets inside one page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._selected: dict[str, set[int]] = {}
        self._lineages: dict[int, frozenset[str]] = {}

    @cached_property
    def _css(self) -> str:
        sheets = filter(_applies, self._tree.tags("style"))
        return _COMMENT.sub("", "\n".join(sheet.text() for sheet in sheets))

    @cached_property
    def _hiding(self) -> list[_Property]:
        both = _Property(self._css, "display", "none"), _Property(self._css, "visibility", "hidden")
        return [hiding for hiding in both if hiding.setting]

    @cached_property
    def _striking(self) -> _Property:
        return _Property(self._css, "text-decoration(?:-line)?", "line-through")

    def hides(self, element: LexborNode) -> bool:
        """Whether a rule hides the element itself at every width of screen."""
        is_hidden = any(self._has(element, hiding) for hiding in self._hiding)
        # The rule for a class such as `is-open` may be in a linked sheet.
        return is_hidden and not any(map(_OPENED.search, _names_of(element)))

    def strikes(self, element: LexborNode) -> bool:
        """Whether a rule draws a line through the element's text."""
        return self._has(element, self._striking)

    def _has(self, element: LexborNode, styled: _Property) -> bool:
        best = max(self._ranks(element, styled.setting), default=None) if styled.setting else None
        if best is None or (styled.is_undone_inline(element) and not best[0]):
            return False
        return all(rank < best for rank in self._ranks(element, styled.undoing))

    def _ranks(self, element: LexborNode, rules: dict[str, list[_Rule]]) -> Iterator[tuple[int, ...]]:
        """Yield the rank of each of these rules that selects the element."""
        for subject in (*_names_of(element), element.tag or "", ""):
            for rule in rules.get(subject, ()):
                if rule.names <= self._lineage(element) and element.mem_id in self._select(rule.selector):
                    yield rule.rank

    def _lineage(self, element: LexborNode) -> frozenset[str]:
        """The classes and ids of an element and its ancestors."""
        unknown, around = list[LexborNode](), element
        while around.mem_id not in self._lineages and around.is_element_node and around.parent:
            unknown.append(around)
            around = around.parent
        names = self._lineages.get(around.mem_id, frozenset())
        for inner in reversed(unknown):
            names = self._lineages[inner.mem_id] = names.union(_names_of(inner))
        return names

    def _select(self, selector: str) -> set[int]:
        """The ids of the elements that a selector finds. An invalid one finds none, as in a browser."""
        if selector not in self._selected and len(self._selected) < MOST_SEARCHES:
            self._selected[selector] = set()
            with suppress(SelectolaxError):
                self._selected[selector] = {node.mem_id for node in self._tree.css(selector)}
        return self._selected.get(selector, set())


def _applies(sheet: LexborNode) -> bool:
    """Whether a `<style>` is for every screen, in a browser that runs scripts."""
    is_fallback = sheet.parent is not None and sheet.parent.tag == "noscript"
    return not is_fallback and sheet.attrs.sget("media").strip().lower() in ("", "all", "screen")


def _names_of(element: LexborNode) -> list[str]:
    """An element's classes and id, as a selector writes them."""
    attributes = element.attrs
    names = [f".{name}" for name in attributes.sget("class").split()]
    return [*names, f"#{own}"] if (own := attributes.sget("id")) else names


def _rules(css: str, declaration: re.Pattern[str]) -> Iterator[_Rule]:
    """Yield a rule for each selector of each block that holds the declaration."""
    depth = counted = 0
    for found in declaration.finditer(css):
        at = found.start()
        opening = css.rfind("{", counted, at)
        depth = max(depth + css.count("{", counted, at) - css.count("}", counted, at), 0)
        counted = at
        if opening < 0 or css[at - 1] not in "{; \t\r\n":
            continue
        earliest = max(opening - LONGEST_RULE, 0)
        start = max(earliest - 1, *(css.rfind(mark, earliest, opening) for mark in "{};")) + 1
        for selector in map(str.strip, _SELECTOR.findall(css, start, opening)):
            if "::" not in selector and not selector.endswith((":before", ":after")):
                plain = _BRACKETED.sub("", selector)
                ids, tags = plain.count("#"), len(_TAG.findall(plain))
                classes = plain.count(".") + plain.count(":") + selector.count("[")
                names = _NAME.findall(plain.rpartition("+")[2].rpartition("~")[2])  # not a sibling's
                yield _Rule(
                    selector,
                    frozenset(name.replace("\\", "") for name in names),
                    ("important" in found[0], ids, classes, tags, at),
                    depth > 1,
                )


def _by_subject(rules: Iterator[_Rule]) -> dict[str, list[_Rule]]:
    """Index rules by a class, id or tag of the element that they select, or by "" if they name none."""
    indexed = defaultdict(list)
    for rule in islice(rules, MOST_RULES):
        last = _COMBINATOR.split(_BRACKETED.sub("", rule.selector))[-1]
        name = _NAME.search(last)
        indexed[name[0].replace("\\", "") if name else last.partition(":")[0].strip("*").lower()].append(rule)
    return indexed
