"""`duplicates`: see which adverts are one home, and correct it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import note, progress, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from doorstep.installation import Installation
    from doorstep.match.review import Judgement
    from doorstep.match.side_by_side import Comparison

app = typer.Typer()
group = typer.Typer(help="See which adverts are one home, and correct it.", no_args_is_help=True)
app.add_typer(group, name="duplicates")

OPERATOR = "operator"
Names = Annotated[
    list[str], typer.Argument(metavar="NAME...", help="A property's id, or a listing as SOURCE:EXTERNAL_ID.")
]
Limit = Annotated[int, typer.Option(min=1, max=10_000, help="How many to show.")]


@group.command("list")
def list_duplicates(limit: Limit = 50) -> None:
    """Show the newest properties that have several listings."""
    from doorstep.match.review import duplicated_properties, review_count

    with open_installation() as installation, installation.db.read() as connection:
        properties = duplicated_properties(connection, limit=limit)
        if properties:
            _show_listings(connection, [n for members in properties.values() for n in members])
        else:
            note("No home has more than one advert.")
        if waiting := review_count(connection):
            note(f"Pairs to review: {waiting}. See them with: doorstep duplicates review")


@group.command()
def explain(names: Names) -> None:
    """Show why one property's listings are together, or how two compare, field by field."""
    from doorstep.match import side_by_side
    from doorstep.match.review import find_listing, judgements_about, listings_of, properties_of

    if len(names) > 2:
        raise UsageError("Give one name or two.")
    with open_installation() as installation, installation.db.read() as connection:
        ids = [find_listing(connection, name) for name in names]
        if len(ids) == 2:
            _show_comparison(side_by_side.explain(connection, *ids))
            judged = judgements_about(connection, ids)
            _show_judgements(
                connection, [one for one in judged if {one.listing_a, one.listing_b} == set(ids)]
            )
            return
        if property_id := properties_of(connection, ids)[ids[0]]:
            ids = listings_of(connection, [property_id])[property_id]
        _show_listings(connection, ids)
        _show_judgements(connection, judgements_about(connection, ids))


@group.command()
def review(
    limit: Limit = 50,
    ask: Annotated[
        bool | None, typer.Option("--ask/--list", help="Ask about each pair. [default: on a terminal]")
    ] = None,
) -> None:
    """Judge the pairs that the model is unsure of, the likeliest first."""
    import sys

    from doorstep.match.review import review_queue

    with open_installation() as installation:
        with installation.db.read() as connection:
            queue = review_queue(connection, limit=limit)
            if not queue:
                note("Nothing awaits review.")
            if not (sys.stdin.isatty() and sys.stdout.isatty() if ask is None else ask):
                _show_judgements(connection, queue)
                return
        for pair in queue:
            if not _ask_about(installation, pair.listing_a, pair.listing_b):
                return


@group.command()
def merge(names: Names) -> None:
    """Make two or more properties one. The oldest id survives."""
    from doorstep.match import rulings
    from doorstep.match.review import find_listing, properties_of

    with open_installation() as installation, installation.db.write() as connection:
        ids = [find_listing(connection, name) for name in names]
        decision = rulings.merge(connection, installation, ids, by=OPERATOR)
        property_id = properties_of(connection, ids)[ids[0]]
    say(f"They are property {property_id}. To take it back: doorstep duplicates undo {decision}")


@group.command()
def split(names: Names) -> None:
    """Take listings out of their property for good, or rule that two properties are different homes."""
    from doorstep.match import rulings
    from doorstep.match.review import find_listing, properties_of

    with open_installation() as installation, installation.db.write() as connection:
        ids = [find_listing(connection, name) for name in names]
        if len(set(properties_of(connection, ids).values())) == len(ids) == 2:
            decision = rulings.keep_apart(connection, installation, *ids, by=OPERATOR)
        elif any(name.isdecimal() for name in names):
            raise UsageError(
                "Name each listing to take out as SOURCE:EXTERNAL_ID, as `duplicates list` does."
            )
        else:
            decision = rulings.split(connection, installation, ids, by=OPERATOR)
        _show_listings(connection, ids)
    say(f"To take it back: doorstep duplicates undo {decision}")


@group.command()
def undo(
    decision: Annotated[
        int | None, typer.Argument(min=1, max=2**62, help="As `explain` shows it. [default: the latest]")
    ] = None,
) -> None:
    """Take back a merge or a split."""
    from doorstep.match import rulings

    with open_installation() as installation, installation.db.write() as connection:
        undone = rulings.undo(connection, installation, decision, by=OPERATOR)
    say(f"Decision {undone} is undone.")


@group.command()
def train(
    forget: Annotated[bool, typer.Option("--forget", help="Go back to the default model.")] = False,
) -> None:
    """Refit the model from your own merges, splits and reviews."""
    from doorstep.match.model import training
    from doorstep.match.model.weights import default_model

    with open_installation() as installation, installation.db.write() as connection:
        if forget:
            training.forget_training(connection)
            say("The default model is in use.")
        else:
            done, default = training.train(connection), default_model()
            weights = [(("start", ""), default.start, done.model.start)]
            weights += [(key, before, done.model.weights[key]) for key, before in default.weights.items()]
            moved = [
                (*key, f"{old:+.1f}", f"{new:+.1f}") for key, old, new in weights if abs(new - old) > 0.1
            ]
            show_table(("Field", "Level", "Default", "Trained"), moved)
            say(
                f"Trained on {done.same} same and {done.different} different pairs. Of those, the default "
                f"model gets {done.right_before} right and the trained one {done.right_after}."
            )
    note("New listings use it. For stored ones, run: doorstep duplicates rematch")


@group.command()
def rematch() -> None:
    """Match every listing again, as after training or a change of thresholds. Your judgements stand."""
    from doorstep.match.assign import rematch

    with open_installation() as installation, progress("Matching") as report:
        count = rematch(installation, report)
    say(f"Listings matched: {count}")


def _ask_about(installation: "Installation", a: int, b: int) -> bool:
    """Ask whether a pair is one home and store the answer. Returns False to quit.

    No transaction is open while the person thinks.
    """
    from doorstep.match import rulings, side_by_side
    from doorstep.match.decisions import AlreadyDecided
    from doorstep.match.review import judgements_about

    with installation.db.read() as connection:
        unsure = (one for one in judgements_about(connection, [a]) if one.verdict == "unsure")
        if not any(one.listing_b == b for one in unsure):  # an earlier answer has settled it
            return True
        _show_comparison(side_by_side.explain(connection, a, b))
    answer = ""
    while answer not in ("y", "n", "s", "q"):
        answer = typer.prompt("The same home? [y]es, [n]o, [s]kip, [q]uit", err=True).strip().lower()[:1]
    if answer in "yn":
        try:
            with installation.db.write() as connection:
                rulings.decide_pair(connection, installation, a, b, same=answer == "y", by=OPERATOR)
        except AlreadyDecided as clash:
            note(str(clash))
    return answer != "q"


def _show_listings(connection: "Connection", ids: Sequence[int]) -> None:
    from doorstep.history.listings import listing_rows, stored_listing
    from doorstep.match.side_by_side import facts, listing_name

    rows = []
    for row in sorted(listing_rows(connection, ids), key=lambda row: -(row["property_id"] or 0)):
        known = facts(stored_listing(row))
        what = known["address"] or known["title"] or known["description"]
        rows.append(
            (row["property_id"], listing_name(row), row["status"], known["price"], known["size"], what[:60])
        )
    show_table(("Property", "Listing", "Status", "Price", "Size", "Home"), rows)


def _show_judgements(connection: "Connection", judged: "Sequence[Judgement]") -> None:
    from doorstep.history.listings import listing_rows
    from doorstep.match.explanation import in_words
    from doorstep.match.side_by_side import listing_name

    ids = {n for one in judged for n in (one.listing_a, one.listing_b)}
    names = {row["id"]: listing_name(row) for row in listing_rows(connection, ids)}
    for one in judged:
        why = f"decision {one.decision_id} by {one.decided_by}" if one.decision_id else f"{one.score:.0%}"
        say(f"{names[one.listing_a]} {names[one.listing_b]}: {one.verdict} ({why})")
        say(f"  {in_words(one.evidence)}")


def _show_comparison(compared: "Comparison") -> None:
    from doorstep.history.listings import stored_listing
    from doorstep.match.side_by_side import facts, listing_name

    a, b = facts(stored_listing(compared.a)), facts(stored_listing(compared.b))
    findings = {
        found.field: (found.level, "rules it out" if found.weight is None else f"{found.weight:+.1f}")
        for found in compared.evidence
    }
    rows = [
        (field, a.get(field), b.get(field), *findings.get(field, ()))
        for field in a | findings
        if a.get(field) or b.get(field) or field in findings
    ]
    show_table(("", listing_name(compared.a), listing_name(compared.b), "Compared", "Weight"), rows)
    say(f"The chance that they are one home: {compared.score:.0%}")
