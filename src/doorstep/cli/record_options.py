"""Options that the `records` commands share."""

from typing import Annotated

import typer

from doorstep.model import UsageError
from doorstep.model.signal import SIGNAL_KINDS, read_kind

County = Annotated[str, typer.Option(metavar="NAME", help="Any name, as long as it is always the same.")]
Kind = Annotated[
    str | None,
    typer.Option(
        "--kind",
        metavar="KIND",
        help=f"{', '.join(SIGNAL_KINDS)}. Default: a filing's title, or a `kind` column.",
    ),
]
Mapping = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="HEADER=FIELD", help="Correct a column. It is remembered for the county."),
]


def holds(kind: str | None, *, roll: bool) -> str:
    from doorstep.collect.records.landing import ANY_KIND, ROLL

    if roll and kind:
        raise UsageError("A roll has no --kind.")
    return ROLL if roll else read_kind(kind) if kind else ANY_KIND


def corrections(mapping: list[str] | None, what: str) -> dict[str, str]:
    from doorstep.collect.records.landing import ROLL
    from doorstep.extract.records import spellings
    from doorstep.extract.records.headers import read_corrections

    return read_corrections(mapping or (), spellings.ROLL if what == ROLL else spellings.SIGNALS)
