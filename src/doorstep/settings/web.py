"""[web]: the dashboard, the API and accounts."""

from doorstep.settings.section import Section


class WebSettings(Section):
    pass
