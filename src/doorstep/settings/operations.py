"""[operations]: what is kept, and what the operator is told."""

from datetime import timedelta

from doorstep.settings.section import Duration, Section


class OperationsSettings(Section):
    run_summaries: bool = False
    """Send the counts of each sweep and check to the destinations that take notices."""
    keep_search_pages: Duration = timedelta(hours=48)
    """How long a search page stays in the raw store."""
    keep_other_pages: Duration = timedelta(days=30)
    """How long a listing's own page stays in the raw store."""
    keep_polls: Duration = timedelta(days=7)
    """How long the record of a poll that found no news is kept, and that of a run that was offline."""
    keep_deliveries: Duration = timedelta(days=30)
    """The least time that the record of a sent alert is kept."""
