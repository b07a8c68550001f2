"""The state that a page hands to its JavaScript, found by name and parsed only when asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.embedded.frameworks import flight_rows, unflatten
from doorstep.extract.embedded.literal import loose_json
from doorstep.extract.embedded.programs import data_in, flight_chunk

FLIGHT = "__next_f"
MOST_ATTRIBUTE_NAMES = 20

_JSON_ATTRIBUTE = re.compile(rb"""=(?:"(?:\[|&#x5B;)?(?:\{|&#x7B;)&|'\[?\{")""")
_ATTRIBUTE_NAME = re.compile(rb"\s([a-zA-Z:][\w:.-]{0,60})\Z")

Named = tuple[str, Any]


class _Carrier:
    """A script or an attribute, and the values in it once it has been read."""

    def __init__(self, name: str | None, text: str, read: Callable[[str], Iterable[Named]]) -> None:
        self.name, self.text, self._read = name, text, read

    @cached_property
    def values(self) -> list[Named]:
        return [
            (name, value) for name, value in self._read(self.text) if value and type(value) in (dict, list)
        ]


class States(Mapping[str, Any]):
    """By a script's id (`__NEXT_DATA__`), a variable's name (`PAGE_MODEL`) or an attribute's (`data-props`).

    Where a name is used more than once, it gives the first value.
    """

    def __init__(self, tree: LexborHTMLParser, scripts: list[LexborNode]) -> None:
        self._tree, self._script_elements = tree, scripts

    def __getitem__(self, name: str) -> Any:
        name = name.removeprefix("window.")
        stored = re.compile(rf"""{re.escape(name)}["'\]\s]*(?:=|\.push\(|\.streamController)""")
        for carrier in self._carriers():
            if carrier.name == name or (carrier.name is None and stored.search(carrier.text)):
                for found, value in carrier.values:
                    if found == name:
                        return value
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for name, _ in self.mentioning([""])})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def mentioning(self, words: list[str]) -> Iterator[Named]:
        """Every value whose script holds one of the words. Most scripts are about other things."""
        for carrier in self._carriers():
            if any(map(carrier.text.__contains__, words)):
                yield from carrier.values

    @property
    def has_program(self) -> bool:
        return any(carrier.name is None for carrier in self._scripts)

    def _carriers(self) -> Iterator[_Carrier]:
        yield from self._scripts
        yield from self._attributes

    @cached_property
    def _scripts(self) -> list[_Carrier]:
        carriers, flight = [], []
        for script in self._script_elements:
            attributes = script.attributes
            kind, name = (attributes.get("type") or "").lower(), attributes.get("id") or "json"
            if "json" in kind and "ld+json" not in kind:
                is_flattened = name == "__NUXT_DATA__" or "data-nuxt-data" in attributes
                carriers.append(_Carrier(name, script.text(), partial(_json, name, is_flattened)))
            elif (not kind or "javascript" in kind or kind == "module") and (code := script.text()):
                if chunk := flight_chunk(code):
                    flight.append(chunk)
                else:
                    carriers.append(_Carrier(None, code, data_in))
        if flight:
            carriers.append(_Carrier(FLIGHT, "".join(flight), lambda text: [(FLIGHT, flight_rows(text))]))
        return carriers

    @cached_property
    def _attributes(self) -> list[_Carrier]:
        raw = self._tree.raw_html
        endings = {
            raw[max(0, found.start() - 62) : found.start()]: 0 for found in _JSON_ATTRIBUTE.finditer(raw)
        }
        names = {
            name[1].decode().lower(): 0 for ending in endings if (name := _ATTRIBUTE_NAME.search(ending))
        }
        wanted = list(names)[:MOST_ATTRIBUTE_NAMES]
        selector = ",".join("[" + re.sub(r"([:.])", r"\\\1", name) + "]" for name in wanted)
        elements = {element.mem_id: element.attrs for element in self._tree.css(selector)} if wanted else {}
        return [
            _Carrier(name, text, partial(_json, name, False))
            for name in wanted
            for attributes in elements.values()
            if (text := attributes.sget(name)).startswith(("{", "[{"))
        ]


def _json(name: str, is_flattened: bool, text: str) -> list[Named]:
    value = loose_json(text)
    return [(name, unflatten(value) if is_flattened and isinstance(value, list) else value)]
