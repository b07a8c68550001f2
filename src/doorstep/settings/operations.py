"""[operations]: what is kept, and what the operator is told."""

from doorstep.settings.section import Section


class OperationsSettings(Section):
    run_summaries: bool = False
    """Send the counts of each sweep and check to the destinations that take notices."""
