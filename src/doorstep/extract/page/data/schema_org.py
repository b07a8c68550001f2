"""Schema.org descriptions, from JSON-LD and from microdata, as plain dictionaries."""

from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.page.data.literal import loose_json

DEEPEST = 12

_VALUE_ATTRIBUTES = ("content", "datetime", "href", "src")


def json_ld(scripts: list[LexborNode]) -> list[dict[str, Any]]:
    """Every top-level node, with graphs opened and `{"@id": ...}` links replaced by what they name."""
    nodes: list[dict[str, Any]] = []
    for script in scripts:
        if "ld+json" in script.attrs.sget("type").lower():
            _collect(loose_json(script.text()), nodes, 0)
    by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str) and len(node) > 2}
    if by_id:
        for node in nodes:
            _link(node, by_id, 0)
    return nodes


def types_of(node: dict[str, Any]) -> list[str]:
    """A node's types without their namespace: `https://schema.org/House` gives `House`."""
    stated = node.get("@type")
    names = stated if isinstance(stated, list) else [stated]
    return [name.rpartition("/")[2].rpartition(":")[2] for name in names if isinstance(name, str)]


def _collect(value: Any, nodes: list[dict[str, Any]], depth: int) -> None:
    if isinstance(value, list) and depth < DEEPEST:
        for item in value:
            _collect(item, nodes, depth + 1)
    elif isinstance(value, dict):
        if "@graph" in value and depth < DEEPEST:
            _collect(value.pop("@graph"), nodes, depth + 1)
        if value.keys() - {"@context"}:
            nodes.append(value)


def _link(holder: Any, by_id: dict[str, dict[str, Any]], depth: int) -> None:
    """Replace each `{"@id": ...}` with the node that it names, in place.

    Links may form cycles, so whoever walks the result must bound its depth.
    """
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict) and value.keys() <= {"@id", "@type"}:
            target = value.get("@id")
            holder[key] = by_id.get(target, value) if isinstance(target, str) else value
        elif isinstance(value, (dict, list)) and depth < DEEPEST:
            _link(value, by_id, depth + 1)


def microdata(tree: LexborHTMLParser) -> list[dict[str, Any]]:
    """Top-level items in the shape of JSON-LD. Properties outside any item form one more."""
    items: dict[int, dict[str, Any]] = {}
    top: list[dict[str, Any]] = []
    loose: dict[str, Any] = {}
    for element in tree.css("[itemscope],[itemprop]"):
        attributes = element.attributes
        if element.mem_id in items:
            continue
        value: Any
        if "itemscope" in attributes:
            value = items[element.mem_id] = {"@type": attributes.get("itemtype")}
        else:
            stated = (attributes[name] for name in _VALUE_ATTRIBUTES if attributes.get(name))
            value = next(stated, None) or element.text(separator=" ", strip=True)
        owner = _owner(element, items)
        names = (attributes.get("itemprop") or "").split()
        if "itemscope" in attributes and (owner is None or not names):
            top.append(value)
            continue
        for name in names:
            _add(loose if owner is None else owner, name, value)
    return [*top, loose] if loose else top


def _owner(element: LexborNode, items: dict[int, dict[str, Any]]) -> dict[str, Any] | None:
    parent = element.parent
    while parent is not None and parent.mem_id not in items:
        parent = parent.parent
    return None if parent is None else items[parent.mem_id]


def _add(item: dict[str, Any], name: str, value: Any) -> None:
    if name not in item:
        item[name] = value
    elif isinstance(item[name], list):
        item[name].append(value)
    else:
        item[name] = [item[name], value]
