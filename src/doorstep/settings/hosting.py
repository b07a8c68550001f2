"""[hosting]: running Doorstep as a service for other people. Everything here is off until it is set."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, SecretStr, model_validator

from doorstep.settings.section import Duration, Section

WebUrl = Annotated[str, Field(pattern=r"^https?://[!-~]+$")]


class Plan(Section):
    stripe_price: str = Field(pattern=r"^[\w-]+$")
    """The id of a recurring price in Stripe, which is what is charged."""
    amount: Decimal = Field(gt=0)
    """The price that the pages show."""
    currency: str = Field(default="EUR", pattern=r"^[A-Z]{3}$")
    """Its currency."""
    months: int = Field(default=1, ge=1)
    """How many months one payment covers."""


class HostingSettings(Section):
    landing: bool = False
    """Show visitors a landing page, the prices and a contact form."""
    headline: str = "Hear of your next home as soon as it is listed."
    """The landing page's first line."""
    links: dict[str, WebUrl] = Field(default={})
    """Links for the foot of the public pages, by their text, such as your terms and privacy policy."""
    stripe_key: SecretStr | None = None
    """Stripe's secret API key. With it, members pay for alerts."""
    stripe_webhook_secret: SecretStr | None = None
    """The signing secret of the webhook that Stripe sends to `/billing/webhook`."""
    stripe_url: WebUrl = "https://api.stripe.com"
    """The base of Stripe's API."""
    plans: dict[str, Plan] = Field(default={})
    """What members can buy, by name."""
    trial: Duration = timedelta(days=7)
    """How long a member gets alerts for nothing, from sign-up."""
    grace: Duration = timedelta(days=3)
    """How long alerts go on after a renewal is due and not paid."""
    google_client_id: str | None = None
    """The id of an OAuth client. With it, people can sign in with Google."""
    google_client_secret: SecretStr | None = None
    """That client's secret."""
    google_issuer: WebUrl = "https://accounts.google.com"
    """The OpenID Connect issuer."""

    @property
    def charges(self) -> bool:
        return bool(self.stripe_key)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """Half a set-up would take money and never hear of it."""
        if self.stripe_key and not (self.stripe_webhook_secret and self.plans):
            raise ValueError("stripe_key needs stripe_webhook_secret and at least one plan")
        if self.plans and not self.charges:
            raise ValueError("plans need stripe_key")
        if bool(self.google_client_id) != bool(self.google_client_secret):
            raise ValueError("google_client_id and google_client_secret go together")
        return self
