"""What the user says about a file."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import orjson

from doorstep.extract.tables import TableOptions
from doorstep.model import Hints


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read it. Kept with the import, so that its rejects are read the same way once fixed."""

    hints: Hints = field(default_factory=Hints)
    url: str | None = None  # of a saved page
    table: TableOptions = field(default_factory=TableOptions)

    def to_json(self) -> dict[str, Any]:
        as_stored: dict[str, Any] = orjson.loads(orjson.dumps(self))
        return as_stored

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Reading":
        table = data["table"]
        table = table | {"columns": tuple(table["columns"]), "mapping": tuple(map(tuple, table["mapping"]))}
        return cls(hints=Hints(**data["hints"]), url=data["url"], table=TableOptions(**table))


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True, kw_only=True)
class Placing:
    """Where its rows belong."""

    source: str | None = None
    as_of: datetime | None = None
    complete: bool = False
    force: bool = False
