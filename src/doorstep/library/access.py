"""An open home, for reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from doorstep.catalog.query_places import place_keys
from doorstep.exports.datasets import open_dataset
from doorstep.exports.formats import choose_format, is_flat, save_table
from doorstep.exports.table import Format, Row
from doorstep.library.records import Event, Property, StoredListing
from doorstep.model import UsageError
from doorstep.model.filters import Filters
from doorstep.store.home import Home, open_home


class Library:
    """Everything streams, and includes what has left the market. `Filters.places` takes names."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def listings(self, filters: Filters | None = None) -> Iterator[StoredListing]:
        return (StoredListing(**row) for row in self._rows("listings", filters))

    def properties(self, filters: Filters | None = None) -> Iterator[Property]:
        return (Property(**row) for row in self._rows("properties", filters))

    def events(self, filters: Filters | None = None) -> Iterator[Event]:
        """Oldest first, for the listings that pass the filters."""
        return (Event(**row) for row in self._rows("events", filters))

    def export(
        self,
        dataset: str,
        path: str | PathLike[str],
        filters: Filters | None = None,
        format: Format | None = None,
    ) -> int:
        """As `doorstep export`. Returns the number of rows."""
        format = choose_format(format, Path(path))
        with open_dataset(self._home, dataset, self._placed(filters), flat=is_flat(format)) as table:
            return save_table(table, format, Path(path))

    def _rows(self, dataset: str, filters: Filters | None) -> Iterator[Row]:
        with open_dataset(self._home, dataset, self._placed(filters), flat=False) as table:
            yield from table.rows

    def _placed(self, filters: Filters | None) -> Filters | None:
        if filters is None:
            return None
        filters = Filters.from_json(filters.to_json())  # so that a price may be any kind of number
        if not filters.places:
            return filters
        with self._home.db.read() as connection:
            return replace(filters, places=place_keys(connection, filters.places))


@contextmanager
def open_library(folder: str | PathLike[str] | None = None) -> Iterator[Library]:
    """By default, the home that the `doorstep` command uses."""
    path = None if folder is None else Path(folder).expanduser()
    if path and not path.is_dir():
        raise UsageError(f"There is no Doorstep home at {path}.")
    with open_home(path) as home:
        yield Library(home)
