"""[geocoder]: the opt-in service that turns addresses into coordinates."""

from doorstep.settings.section import Section


class GeocoderSettings(Section):
    pass
