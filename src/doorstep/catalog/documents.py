"""Which bytes in the raw store came from where."""

from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.catalog.stored import Row
from doorstep.store.batches import Values, insert_rows
from doorstep.store.schema.collection import documents


def latest_document(connection: Connection, url: str) -> Row | None:
    query = select(documents).filter_by(url=url).order_by(documents.c.id.desc()).limit(1)
    return connection.execute(query).mappings().first()


def keep_document(connection: Connection, values: Values, now: datetime) -> int:
    """A page that is as it was last time keeps its row, with the new date."""
    values = values | {"landed_at": now}
    latest = latest_document(connection, values["url"])
    if latest is None or (latest["hash"], latest["status"]) != (values["hash"], values["status"]):
        return insert_rows(connection, documents, [values])[0]
    connection.execute(documents.update().filter_by(id=latest["id"]).values(values))
    return int(latest["id"])
