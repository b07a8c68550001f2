"""[records]: parcel rolls and public records."""

from doorstep.settings.section import Section


class RecordsSettings(Section):
    pass
