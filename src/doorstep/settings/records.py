"""[records]: parcel rolls and public records."""

from typing import Literal

from pydantic import Field

from doorstep.settings.section import Section


class RecordsSettings(Section):
    owner_details_for: tuple[Literal["member", "reviewer", "admin"], ...] = ("admin",)
    """The roles that may see owners' names, mailing addresses, parties and documents."""
    least_confidence: float = Field(default=0.85, gt=0.5, lt=1)
    """How probable a parcel must be for a signal to be matched to it without review."""
    max_bytes: int = Field(default=1_000_000_000, gt=0)
    """The largest file of records, and the most that one ZIP may unpack to."""
