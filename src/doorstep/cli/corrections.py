"""A page's slots and a source's corrections, for `doorstep sources test` and `sources corrections`."""

from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import note, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.collect.amendments import Amendments
    from doorstep.collect.crawl.preview import Preview

Slots = Annotated[
    list[str] | None,
    typer.Option(
        "--slot",
        metavar="NAME=FIELD",
        help="Say what a slot is: a field, `nothing` or `not-a-home`. Repeatable.",
    ),
]
NotHomes = Annotated[
    list[str] | None,
    typer.Option("--not-a-home", metavar="ID_OR_URL", help="Leave out this card, and its like. Repeatable."),
]
Correct = Annotated[
    bool, typer.Option("--correct", help="Show the slots and the cards, and ask what is wrong.")
]

LONGEST_SAMPLE = 32


def amendments_from(slots: list[str], not_homes: list[str]) -> "Amendments":
    from doorstep.collect.amendments import Amendments

    said = [text.partition("=") for text in slots]
    for name, _, field in said:
        if not (name.strip() and field.strip()):
            raise UsageError(f"'{name}' does not say what a slot is. Write it as in sum2=price.")
    return Amendments([(name.strip().lower(), field.strip().lower()) for name, _, field in said], not_homes)


def ask_amendments(found: "Preview") -> "Amendments":
    show_table(
        ["card", "title", "price"],
        (
            [str(n), _short(one["title"] or one["url"]), str(one["price"] or "")]
            for n, one in enumerate(found.listings, 1)
        ),
    )
    note(
        "Name a slot, as in sum2=price, or give the number of a card that is not a home. An empty line ends."
    )
    slots, not_homes = [], []
    while answer := typer.prompt("Correction", default="", show_default=False, err=True).strip():
        if answer.isdecimal() and 1 <= int(answer) <= len(found.listings):
            not_homes.append(found.listings[int(answer) - 1]["external_id"])
        elif problem := _problem_with(answer, found):
            note(problem)
        else:
            slots.append(answer)
    return amendments_from(slots, not_homes)


def _problem_with(answer: str, found: "Preview") -> str | None:
    name, _, field = (part.strip().lower() for part in answer.partition("="))
    slot = next((slot for slot in found.slots if slot.name == name), None)
    if slot is None:
        return f"There is no card or slot '{name}'."
    return None if field in slot.choices else f"{name} can be: {', '.join(slot.choices)}."


def show_slots(found: "Preview") -> None:
    if found.slots:
        rows = (
            [slot.name, str(slot.cards), ", ".join(slot.fields), " | ".join(map(_short, slot.samples))]
            for slot in found.slots
        )
        show_table(["slot", "cards", "read as", "samples"], rows)
    for one in found.corrections:
        say(f"Correction {one.id}: {one.says}" + (" No card here has such a line." if one.is_lost else ""))
    if found.left_out:
        say(f"Left out as not homes: {found.left_out}")


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_SAMPLE else f"{text[: LONGEST_SAMPLE - 1]}…"


def corrections(
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Only this source's.")] = None,
    undo: Annotated[int | None, typer.Option(metavar="ID", help="Undo this correction.")] = None,
) -> None:
    """List the corrections of how cards are read, or undo one."""
    import asyncio

    from doorstep.collect import amendments
    from doorstep.collect.templates import find_corrections
    from doorstep.jobs.pipeline import settle

    with open_installation() as installation:
        if undo is not None:
            undone = amendments.undo(installation, undo)
            asyncio.run(settle(installation))
            say(f"Undone for {undone.source}: {undone.correction}")
            return
        with installation.db.read() as connection:
            stored = find_corrections(connection, source)
    if stored:
        show_table(
            ["id", "source", "correction"], ([str(one.id), one.source, str(one.correction)] for one in stored)
        )
    else:
        note("There are no corrections. Make one with `doorstep sources test URL --correct`.")
