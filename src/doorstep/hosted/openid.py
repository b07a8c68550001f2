"""OpenID Connect's code flow. Authlib words the requests and checks the ID token; our client sends them.

State, nonce and the PKCE verifier all come from one secret in the browser.
"""

import logging
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from doorstep.accounts.hashes import digest
from doorstep.channels.contract import json_object
from doorstep.model import DoorstepError
from doorstep.model.errors import Forbidden
from doorstep.net import Client, FetchError
from doorstep.settings.sections import HostingSettings

log = logging.getLogger(__name__)

CLOCK_SKEW_SECONDS = 60


class Identity(NamedTuple):
    issuer: str
    subject: str
    email: str
    email_verified: bool  # at some time: the mailbox may since have changed hands
    vouched: bool  # Google runs that mailbox, so it knows whose it is now


def state_of(secret: str) -> str:
    return digest(f"state:{secret}")


async def authorization_url(client: Client, settings: HostingSettings, secret: str, back_url: str) -> str:
    from authlib.oauth2 import OAuth2Client

    oauth = OAuth2Client(
        None,
        settings.google_client_id,
        scope="openid email",
        redirect_uri=back_url,
        code_challenge_method="S256",
    )
    endpoint = (await _discover(client, settings))["authorization_endpoint"]
    return oauth.create_authorization_url(
        endpoint, state_of(secret), _verifier(secret), nonce=_nonce(secret), prompt="select_account"
    )[0]


async def redeem(
    client: Client, settings: HostingSettings, secret: str, back_url: str, code: str
) -> Identity:
    """Exchange the code that the browser brought back for the identity of who signed in."""
    from authlib.oauth2.rfc6749.parameters import prepare_token_request

    assert settings.google_client_secret
    provider = await _discover(client, settings)
    form = prepare_token_request(
        "authorization_code",
        redirect_uri=back_url,
        code=code,
        code_verifier=_verifier(secret),
        client_id=settings.google_client_id,
        client_secret=settings.google_client_secret.get_secret_value(),
    )
    tokens = await _ask(client, provider["token_endpoint"], dict(parse_qsl(form)))
    claims = _checked_claims(settings, tokens, await _ask(client, provider["jwks_uri"]), _nonce(secret))
    email, verified = claims["email"].lower(), claims.get("email_verified") in (True, "true")
    vouched = verified and (email.endswith("@gmail.com") or bool(claims.get("hd")))
    return Identity(_issuer(settings), claims["sub"], email, verified, vouched)


def _checked_claims(
    settings: HostingSettings, tokens: dict[str, Any], keys: Any, nonce: str
) -> dict[str, Any]:
    from authlib.oidc.core import CodeIDToken

    issuers = [_issuer(settings), _issuer(settings).removeprefix("https://")]  # Google writes both
    ours = {
        "client_id": settings.google_client_id,
        "nonce": nonce,
        "access_token": tokens.get("access_token"),
    }
    try:
        token = jwt.decode(tokens["id_token"], KeySet.import_key_set(keys), ["RS256"])
        claims = CodeIDToken(
            token.claims, token.header, {"iss": {"values": [*issuers]}, "email": {"essential": True}}, ours
        )
        claims.validate(leeway=CLOCK_SKEW_SECONDS)
    except (JoseError, KeyError, ValueError) as error:
        log.warning("An ID token was refused: %s", error)
        raise Forbidden("Google's answer could not be confirmed. Try again.") from None
    return claims


async def _discover(client: Client, settings: HostingSettings) -> dict[str, Any]:
    return await _ask(client, f"{_issuer(settings)}/.well-known/openid-configuration")


async def _ask(client: Client, url: str, form: dict[str, str] | None = None) -> dict[str, Any]:
    try:
        # Trusted: the operator named the issuer, and the issuer the rest.
        response = await client.send("POST" if form else "GET", url, data=form, trusted=True)
    except FetchError as error:
        log.warning("Signing in with Google failed: %s", error)
    else:
        answer = json_object(response)
        if response.status == 200 and answer:
            return answer
        log.warning("%s answered %d (%r).", url, response.status, answer.get("error"))
    raise DoorstepError("Signing in with Google did not work. Try again shortly.")


def _issuer(settings: HostingSettings) -> str:
    return settings.google_issuer.rstrip("/")


def _nonce(secret: str) -> str:
    return digest(f"nonce:{secret}")


def _verifier(secret: str) -> str:
    return digest(f"verifier:{secret}")
