"""Label and value pairs, from the elements or the JSON that a profile names."""

from collections.abc import Iterable, Iterator
from typing import Any

from selectolax.lexbor import LexborNode

from doorstep.extract.profiled.rules import Scope, json_of
from doorstep.extract.profiled.text import text_of
from doorstep.model import Attribute
from doorstep.sources import Rule


def read_facts(rules: Iterable[Rule], scope: Scope) -> dict[str, Attribute]:
    """Of two facts with one label, the first counts."""
    facts: dict[str, Attribute] = {}
    for rule in rules:
        pairs = _element_pairs(scope.select(rule.css)) if rule.css else _json_pairs(json_of(rule, scope))
        for label, value in pairs:
            if not (isinstance(label, str) and isinstance(value, str | int | float)):
                continue
            label = " ".join(label.split()).rstrip(" :")
            if label and value != "" and not scope.profile.ignores(value):
                facts.setdefault(label, value)
    return facts


def _element_pairs(labels: list[LexborNode]) -> Iterator[tuple[str, str]]:
    """A value is all that follows its label, up to the next label or the end of their parent."""
    label_ids = {label.mem_id for label in labels}
    for label in labels:
        parts = []
        node = label.next
        while node is not None and node.mem_id not in label_ids:
            parts.append(text_of(node))
            node = node.next
        yield text_of(label), " ".join(filter(None, parts)).replace("\n", ", ")


def _json_pairs(found: Any) -> Iterable[Any]:
    if isinstance(found, dict):
        return found.items()
    pairs = found if isinstance(found, list) else []
    return [pair for pair in pairs if isinstance(pair, list) and len(pair) == 2]
