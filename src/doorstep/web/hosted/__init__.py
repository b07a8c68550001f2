"""The pages of a hosted service. Each group of routes exists only once its settings do."""

from fastapi import FastAPI

from doorstep.hosted.stripe_api import require_stripe
from doorstep.settings import Settings
from doorstep.web.hosted import billing, google, telegram, visitors


def install(app: FastAPI, settings: Settings) -> None:
    """Add the hosted routes that are configured. They go before the dashboard's, to be offered `/` first."""
    if settings.hosting.charges:
        require_stripe()
    wanted = (
        (visitors, settings.hosting.landing),
        (billing, settings.hosting.charges),
        (google, settings.hosting.google_client_id),
        (telegram, settings.alerts.telegram_token),
    )
    for module, is_configured in wanted:
        if is_configured:
            app.include_router(module.router, include_in_schema=False)
