"""[matching]: when two adverts count as one home."""

from doorstep.settings.section import Section


class MatchingSettings(Section):
    pass
