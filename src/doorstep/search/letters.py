"""The letter that a user writes once, and its fields, which are filled in for each home."""

import re
from typing import NamedTuple

from babel.numbers import format_currency
from sqlalchemy import Connection, select

from doorstep.model import UsageError
from doorstep.search.edits import lock_texts, refuse_overwriting, tidy
from doorstep.search.properties import Property
from doorstep.store.schema.accounts import users

FIELDS = ("address", "agent", "city", "portal", "price", "reference", "title", "url")
LONGEST_LETTER = 10_000

_FIELD = re.compile(r"( ?)\{([^{}|]*)(?:\|([^{}]*))?\}")  # `{agent|Sir or Madam}`


class Letter(NamedTuple):
    text: str
    unknown: list[str]  # the fields that are left empty


def own_letter(connection: Connection, user_id: int) -> str:
    return connection.scalar(select(users.c.letter).filter_by(id=user_id)) or ""


def save_letter(connection: Connection, user_id: int, text: str, was: str | None = None) -> None:
    """Check and store the user's letter. With `was`, a letter that has changed since is not overwritten."""
    text = tidy(text)
    if len(text) > LONGEST_LETTER:
        raise UsageError(f"A letter takes at most {LONGEST_LETTER:,} characters.")
    for found in _FIELD.finditer(text):
        if _name(found) not in FIELDS:
            known = ", ".join(f"{{{name}}}" for name in FIELDS)
            raise UsageError(f"There is no field {{{found[2][:40]}}}. The fields are {known}.")
    if was is not None:
        lock_texts(connection, user_id)
        refuse_overwriting(own_letter(connection, user_id), was, text)
    connection.execute(users.update().filter_by(id=user_id).values(letter=text or None))


def letter_for(connection: Connection, user_id: int, property: Property) -> Letter | None:
    """The user's letter, filled in from the advert that sets the price. None until they have written one."""
    written, values, unknown = own_letter(connection, user_id), _values(property), []

    def fill(found: re.Match[str]) -> str:
        value = " ".join((values.get(_name(found)) or found[3] or "").split())
        if not value:
            unknown.append(_name(found))
        return value and found[1] + value

    return Letter(_FIELD.sub(fill, written), list(dict.fromkeys(unknown))) if written else None


def _name(field: re.Match[str]) -> str:
    return field[2].strip().lower()


def _values(property: Property) -> dict[str, str | None]:
    facts = property.facts
    lead = next(one for one in property.listings if one["id"] == facts["lead_listing_id"])
    price = facts["price"] and format_currency(facts["price"], facts["currency"] or "", locale="en")
    return {
        "address": facts["address"],
        "agent": lead["agent"],
        "city": facts["city"],
        "portal": lead["source"],
        "price": price.removesuffix(".00") if price else None,
        "reference": lead["reference"],
        "title": lead["title"],
        "url": lead["url"],
    }
