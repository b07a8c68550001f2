"""Each source's template and corrections, as stored."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, select

from doorstep.extract.page.template.corrections import Correction
from doorstep.extract.page.template.learned import Learned, Template
from doorstep.model.names import is_named
from doorstep.store.batches import upsert
from doorstep.store.erasures import load_erased
from doorstep.store.schema.collect import template_corrections, templates

READER = version("doorstep")  # what another release learned is learned again

_LEARNED = TypeAdapter(Learned)
_CORRECTION = TypeAdapter[Correction](Correction)
_TEMPLATE = select(templates.c.learned).filter_by(source=bindparam("source"), reader=READER)
_CORRECTIONS = select(template_corrections).order_by(template_corrections.c.id)
_CORRECTIONS_OF_SOURCE = _CORRECTIONS.filter_by(source=bindparam("source"))


@dataclass(frozen=True)
class StoredCorrection:
    id: int
    source: str
    correction: Correction
    created_at: datetime


def template_of(connection: Connection, source: str) -> Template:
    stored = connection.scalar(_TEMPLATE, {"source": source})
    return Template(
        _LEARNED.validate_python(stored or {}),
        [one.correction for one in find_corrections(connection, source)],
    )


def keep_learned(connection: Connection, source: str, learned: Learned, now: datetime) -> None:
    values = {"reader": READER, "learned": _LEARNED.dump_python(learned, mode="json"), "learned_at": now}
    if is_named(load_erased(connection).names, values["learned"]):
        return
    insert = upsert(connection, templates).values(source=source, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["source"], set_=values))


def find_corrections(connection: Connection, source: str | None = None) -> list[StoredCorrection]:
    """The stored corrections of one source or of all, the oldest first."""
    return [
        StoredCorrection(row.id, row.source, _CORRECTION.validate_python(row.correction), row.created_at)
        for row in connection.execute(_CORRECTIONS_OF_SOURCE if source else _CORRECTIONS, {"source": source})
    ]


def add_correction(connection: Connection, source: str, correction: Correction, now: datetime) -> None:
    written = _CORRECTION.dump_python(correction, mode="json")
    connection.execute(
        template_corrections.insert().values(source=source, correction=written, created_at=now)
    )


def remove_corrections(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(template_corrections.delete().where(template_corrections.c.id.in_(ids)))
