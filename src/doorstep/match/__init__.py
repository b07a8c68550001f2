"""Which adverts are the same home."""

from doorstep.match.assign import assign_properties
from doorstep.match.dry_run import Verdict, decide

__all__ = ["Verdict", "assign_properties", "decide"]
