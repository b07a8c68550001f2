"""Whether the file that is being read may change a stored parcel or signal, or a newer file has the say."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class NewerFile(NamedTuple):
    stated: set[int]  # the ids of its rows
    fields: Collection[str]
    headers: Collection[str]


class Precedence(NamedTuple):
    """A file's standing among its county's others."""

    document_id: int
    newer: Sequence[NewerFile] = ()
    older_documents: Collection[int] = ()  # which may have been loaded after it

    def newer_with(self, row_id: int, changed_by: int) -> list[NewerFile]:
        """The newer files that give a row. `changed_by` is the document that last changed it."""
        return [one for one in self.newer if row_id in one.stated] if changed_by != self.document_id else []

    def is_overtaken(self, changed_by: int) -> bool:
        """Whether that document came later and is no older. It may be a filing, or still being read."""
        return changed_by > self.document_id and changed_by not in self.older_documents
