"""Which installation a database is. A raw store serves only one, as each prunes what it doesn't know.

A restored or moved copy has its original's name and a later `since`, and so takes the raw store over.
"""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, select

from doorstep.store.schema.work import identity


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    since: int
    at_home: bool = False  # its SQLite file is in the folder that holds the raw store

    def succeeds(self, owner: "Identity") -> bool:
        """Whether this installation is the raw store's `owner`, or may take it over.

        A folder has one SQLite file, so one that is at home can only have replaced the other.
        """
        return (self.at_home and owner.at_home) or (self.name == owner.name and self.since >= owner.since)

    def successor(self) -> "Identity":
        return Identity(self.name, max(time.time_ns() // 1000, self.since + 1))


def read_identity(connection: Connection, *, at_home: bool = False) -> Identity:
    row = connection.execute(select(identity)).one()
    return Identity(row.name, row.since, at_home)


def set_identity(connection: Connection, new: Identity) -> None:
    connection.execute(identity.update().values(name=new.name, since=new.since))
