"""[operations]: what is kept, and what the operator is told."""

from doorstep.settings.section import Section


class OperationsSettings(Section):
    pass
