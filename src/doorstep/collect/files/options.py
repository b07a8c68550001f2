"""What the user says about a file."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

from doorstep.extract.tables import TableOptions
from doorstep.extract.tables.rows import open_bytes
from doorstep.model import Hints, Remedy, UsageError

# Each field's label in the dashboard, by the option that says the same on the command line.
LABELS = {
    "source": "Source",
    "as-of": "The day that it describes",
    "country": "Country",
    "transaction": "Rent or sale",
    "currency": "Currency",
    "city": "City",
    "decimal": "Decimal mark",
    "date-order": "Order of dates",
    "columns": "Names for the columns",
    "url": "A saved page's address",
    "complete": "It holds everything",
    "force": "Trust it",
    "map": "Columns",
}
NAME_THE_SOURCE = Remedy(
    "Say whose adverts these are.",
    in_terminal="Say whose adverts these are with --source NAME.",
    on_page="Say whose adverts these are under “Source”.",
)
TIME_ZONES_AHEAD = timedelta(hours=14)


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """How to read a file. Kept with the import, so that its rejects are read the same way once fixed."""

    hints: Hints = field(default_factory=Hints)
    url: str | None = None  # of a saved page
    table: TableOptions = field(default_factory=TableOptions)

    def to_json(self) -> dict[str, Any]:
        as_stored: dict[str, Any] = orjson.loads(orjson.dumps(self))
        return as_stored

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ImportOptions":
        table = data["table"]
        table = table | {"columns": tuple(table["columns"]), "mapping": tuple(map(tuple, table["mapping"]))}
        return cls(hints=Hints(**data["hints"]), url=data["url"], table=TableOptions(**table))


@dataclass(frozen=True)
class File:
    name: str
    content: bytes | Path  # a path is read as a stream
    reading: ImportOptions = field(default_factory=ImportOptions)

    @property
    def saved_at(self) -> datetime | None:
        if isinstance(self.content, Path):
            return datetime.fromtimestamp(self.content.stat().st_mtime, UTC)
        return None

    def read(self, size: int = -1) -> bytes:
        with open_bytes(self.content) as stream:
            return stream.read(size)

    def digest(self) -> str:
        """The hash of the file's bytes, as the raw store would name them."""
        digest = hashlib.sha256()
        with open_bytes(self.content) as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()


@dataclass(frozen=True, kw_only=True)
class Placing:
    """The source and the date that a file's rows belong to, and whether the file is complete."""

    source: str | None = None
    as_of: datetime | None = None
    complete: bool = False
    force: bool = False
    # From the names of several files. What the rows say of their source and their day comes first.
    series: str | None = None
    named_day: datetime | None = None
    is_news: bool = False  # though dated, it is fresh enough to owe alerts


def refuse_future(as_of: datetime | None, now: datetime) -> None:
    if as_of and as_of > now + TIME_ZONES_AHEAD:
        raise UsageError(
            f"{as_of:%Y-%m-%d} is in the future.",
            Remedy(
                "Give the day that the file describes.",
                in_terminal="Give --as-of the day that the file describes.",
                on_page="Correct “The day that it describes”.",
            ),
        )
