"""The id of a file's row that has none of its own: a key for its content, then which occurrence it is."""

import re

_ID = re.compile(r"(row-[0-9a-f]{24})-([1-9]\d*)")


def split_content_id(external_id: str) -> tuple[str, int] | None:
    """The content key and the occurrence number; None for an id that a file or portal gave."""
    found = _ID.fullmatch(external_id)
    return (found[1], int(found[2])) if found else None
