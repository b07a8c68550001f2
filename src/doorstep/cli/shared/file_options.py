"""The options that say how to read a file, which `parse` and `import` share."""

from typing import Annotated, Literal

import typer

from doorstep.model import Hints, Transaction, UsageError

Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help="Where a saved page came from. Default: the page's canonical URL."
    ),
]
Country = Annotated[
    str | None,
    typer.Option("--country", metavar="XX", help="The country, where the page or file does not say."),
]
City = Annotated[
    str | None, typer.Option("--city", metavar="NAME", help="The city, where a table names only districts.")
]
Currency = Annotated[
    str | None, typer.Option("--currency", metavar="XXX", help="The currency, where the file does not say.")
]
RentOrSale = Annotated[
    Transaction | None, typer.Option("--transaction", help="Rent or sale, where the file does not say.")
]
Columns = Annotated[
    str | None, typer.Option("--columns", metavar="A,B,C", help="The column names of a table with no header.")
]
Mapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="HEADER=FIELD", help="Read a table's column as this field. Repeatable."),
]
DecimalMark = Annotated[
    Literal[".", ","] | None, typer.Option("--decimal", help="A table's decimal mark, where it is ambiguous.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--date-order", help="Whether a table's dates put the day or the month first."),
]


def hints_from(country: str | None, currency: str | None, transaction: Transaction | None) -> Hints:
    from doorstep.normalise import country_code

    code = country_code(country)
    if country is not None and code is None:
        raise UsageError(f"--country {country!r} is not a country. Give its two-letter code, such as NL.")
    if currency is not None:
        from babel.numbers import is_currency

        currency = currency.strip().upper()
        if not is_currency(currency):
            raise UsageError(f"--currency {currency!r} is not a currency. Give its code, such as EUR.")
    return Hints(country=code, currency=currency, transaction=transaction)
