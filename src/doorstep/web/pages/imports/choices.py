"""What the user says about an uploaded file, in the form's terms."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from babel.numbers import is_currency
from pydantic import BaseModel, Field, StringConstraints

from doorstep.collect.files.options import ImportOptions, Placing
from doorstep.extract.tables import table_options
from doorstep.model import Hints, Transaction, UsageError

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]


class Choices(BaseModel):
    source: Name = ""
    as_of: date | None = None
    country: Annotated[str | None, Field(pattern="^[A-Z]{2}$")] = None
    transaction: Transaction | None = None
    currency: Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, max_length=10)] = ""
    city: Name = ""
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    columns: Annotated[str, Field(max_length=4000)] = ""
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] = ""
    complete: bool = False
    force: bool = False
    mapping: dict[str, str] = {}  # the field of each header that the user has corrected

    def reading(self) -> ImportOptions:
        if self.currency and not is_currency(self.currency):
            raise UsageError(f"{self.currency} is not a currency. Give its code, such as EUR.")
        table = table_options(
            columns=self.columns,
            mapping=[f"{header}={field}" for header, field in self.mapping.items()],
            decimal=self.decimal,
            date_order=self.date_order,
            city=self.city,
        )
        hints = Hints(country=self.country, currency=self.currency or None, transaction=self.transaction)
        return ImportOptions(hints=hints, url=self.url or None, table=table)

    def placing(self) -> Placing:
        moment = datetime.combine(self.as_of, time(), UTC) if self.as_of else None
        return Placing(source=self.source or None, as_of=moment, complete=self.complete, force=self.force)


def with_corrections(mapping: dict[str, str], corrected: dict[str, str]) -> dict[str, str]:
    """Correct a mapping of headers to fields. A column loses a field that another has just been given."""
    taken = set(corrected.values()) - {"attributes", "ignore", "photos"}
    return {header: field for header, field in mapping.items() if field not in taken} | corrected
