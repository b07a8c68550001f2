"""Links from alert e-mails that may name their recipient, or sign them in.

They are kept apart from listings, so that no export, alert or API answer can hold one.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, func, select

from doorstep.store.batches import insert_rows
from doorstep.store.schema.accounts import users
from doorstep.store.schema.history import private_links

_OPERATOR = select(func.min(users.c.id)).where(users.c.role == "admin").scalar_subquery()


def keep_private_links(connection: Connection, owner_id: int, links: Mapping[int, str]) -> None:
    """Store the owner's private link for each listing, in place of an earlier one that may have expired."""
    earlier = private_links.delete().filter_by(owner_id=owner_id)
    connection.execute(earlier.where(private_links.c.listing_id.in_(links)))
    rows = [{"listing_id": n, "owner_id": owner_id, "url": url} for n, url in links.items()]
    insert_rows(connection, private_links, rows)


def own_links(connection: Connection, user_id: int, listing_ids: Collection[int]) -> dict[int, str]:
    """The private links that came to this user's mailboxes, by listing."""
    is_theirs = func.coalesce(private_links.c.owner_id, _OPERATOR) == user_id
    query = select(private_links).where(is_theirs, private_links.c.listing_id.in_(listing_ids))
    return {row.listing_id: row.url for row in connection.execute(query.order_by(private_links.c.id))}
