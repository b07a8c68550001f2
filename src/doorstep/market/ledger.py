"""How far the stored figures are up to date, and what their codes stand for."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import Connection, select

from doorstep.market.terms import PriceTerms, parent_of
from doorstep.store.schema.market import market_ledger

LAYOUT = 3  # raise it with any change to what is packed or how it is worked out: all is then made again


@dataclass
class Ledger:
    edition: str | None = None
    layout: int = LAYOUT
    patience: int = 0  # how long a listing stays live unconfirmed
    as_of: dict[str, int] = field(default_factory=dict)  # by span, the moment of its last update
    overdue: dict[str, list[int]] = field(default_factory=dict)  # by span, periods that have changed since
    signatures: dict[str, list[int]] = field(default_factory=dict)  # by span: see `freshness`
    places: list[str] = field(default_factory=list)
    terms: list[PriceTerms] = field(default_factory=list)
    # Sources are by id, as text:
    beginnings: dict[str, int] = field(default_factory=dict)
    silences: dict[str, list[list[int]]] = field(default_factory=dict)
    source_names: dict[str, str] = field(default_factory=dict)
    collected_days: dict[str, list[int]] = field(default_factory=dict)
    sources_by_city: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def _place_codes(self) -> dict[str, int]:
        return {key: code for code, key in enumerate(self.places)}

    def place_code(self, key: str) -> int:
        """The code of a place. A new place gets one, and so do the places around it."""
        if key not in self._place_codes:
            if parent := parent_of(key):
                self.place_code(parent)
            self._place_codes[key] = len(self.places)
            self.places.append(key)
        return self._place_codes[key]

    def terms_code(self, terms: PriceTerms) -> int:
        if terms not in self.terms:
            self.terms.append(terms)
        return self.terms.index(terms)


def read_ledger(connection: Connection) -> Ledger:
    row = connection.execute(select(market_ledger)).first()
    if row is None or row.content["layout"] != LAYOUT:
        return Ledger(edition=row.edition if row else None)
    terms = [PriceTerms(*one) for one in row.content["terms"]]
    return Ledger(**row.content | {"edition": row.edition, "terms": terms})


def stored_edition(connection: Connection) -> str | None:
    edition: str | None = connection.scalar(select(market_ledger.c.edition))
    return edition


def write_ledger(connection: Connection, ledger: Ledger) -> None:
    content = {name: getattr(ledger, name) for name in Ledger.__dataclass_fields__ if name != "edition"}
    content["terms"] = [list(terms) for terms in ledger.terms]
    connection.execute(market_ledger.delete())
    connection.execute(market_ledger.insert().values(edition=secrets.token_hex(8), content=content))
