"""What the user can say about a table that the table does not say itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from doorstep.extract.tables.address_parts import PARTS
from doorstep.model import Remedy, UsageError
from doorstep.model.plain import LISTING_KEYS
from doorstep.normalise.dates import DateOrder

FIELDS = (
    *(key for key in LISTING_KEYS if key not in ("features", "feature_words")),
    *PARTS,
    "position",
    "scraped_at",
    "ignore",
)

NAME_THE_MARK = Remedy(
    "Say whether the decimal mark is a point or a comma.",
    in_terminal="Name the decimal mark: --decimal . or --decimal ,",
    on_page="Choose one under “Decimal mark”.",
)
NAME_THE_ORDER = Remedy(
    "Say which comes first.",
    in_terminal="Add --date-order dmy or --date-order mdy.",
    on_page="Choose one under “Order of dates”.",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class TableOptions:
    columns: tuple[str, ...] = ()
    mapping: tuple[tuple[str, str], ...] = ()  # header, field
    decimal: str | None = None
    date_order: DateOrder | None = None
    source: str | None = None
    city: str | None = None


def table_options(
    *,
    columns: str | None = None,
    mapping: Iterable[str] | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    source: str | None = None,
    city: str | None = None,
) -> TableOptions:
    """Parse and check the options as they are typed: `--columns a,b,c` and `--map HEADER=FIELD`."""
    if decimal not in (None, ".", ","):
        raise UsageError(f"{decimal!r} is no decimal mark.", NAME_THE_MARK)
    return TableOptions(
        columns=tuple(name.strip() for name in columns.split(",")) if columns else (),
        mapping=tuple(map(_pair, mapping or ())),
        decimal=decimal,
        date_order=date_order,
        source=source,
        city=(city or "").strip() or None,
    )


def _pair(typed: str) -> tuple[str, str]:
    header, _, field = typed.rpartition("=")
    field = field.strip().lower()
    if not header.strip() or field not in FIELDS:
        raise UsageError(
            f"The correction {typed!r} should be HEADER=FIELD, with one of: {', '.join(FIELDS)}."
        )
    return header.strip(), field
