"""[alerts]: how deliveries are sent."""

from doorstep.settings.section import Section


class AlertSettings(Section):
    pass
