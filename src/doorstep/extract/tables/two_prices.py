"""An agency's table with a column for rents and another for sale prices, of which a row fills one."""

from collections.abc import Callable

from doorstep import normalise
from doorstep.extract.tables.headers import label_of
from doorstep.extract.tables.mapping import Column
from doorstep.extract.tables.text import clean
from doorstep.extract.tables.values import Reading
from doorstep.model import Transaction
from doorstep.normalise import Locale


def with_second_price(
    columns: list[Column], sample: list[list[str]], locale: Locale
) -> tuple[list[Column], dict[int, Transaction]]:
    """Also gives each of the two columns' transaction; nothing for a table with one price."""
    deals = {
        at: normalise.read_transaction(column.header, locale) or "sale"
        for at, column in enumerate(columns)
        if column.field in ("price", None)
        and (label := label_of(column.header, locale))
        and label.field == "price"
    }
    first = next((at for at in deals if columns[at].field), None)
    for second in deals:
        if first is not None and deals[second] != deals[first] and _take_turns(sample, first, second):
            both = [*columns[:second], Column(columns[second].header, "price"), *columns[second + 1 :]]
            return both, {at: deals[at] for at in (first, second)}
    return columns, {}


def stating(transaction: Transaction, read: Callable[[str], Reading]) -> Callable[[str], Reading]:
    def read_with_transaction(cell: str) -> Reading:
        found = read(cell)
        return found._replace(values=found.values | {"transaction": transaction}) if found.values else found

    return read_with_transaction


def _take_turns(sample: list[list[str]], first: int, second: int) -> bool:
    ones, others = (
        {n for n, row in enumerate(sample) if clean(row[at]).strip("0.")} for at in (first, second)
    )
    return bool(others) and ones.isdisjoint(others)
