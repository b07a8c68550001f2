"""OpenID Connect's code flow, with state, nonce and PKCE. All three come from one secret in the browser."""

import base64
import hashlib
import logging
from typing import Any, NamedTuple

import jwt
from yarl import URL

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
    challenge = base64.urlsafe_b64encode(hashlib.sha256(_verifier(secret).encode()).digest())
    query = {
        "client_id": str(settings.google_client_id),
        "redirect_uri": back_url,
        "response_type": "code",
        "scope": "openid email",
        "prompt": "select_account",
        "state": state_of(secret),
        "nonce": _nonce(secret),
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    return str(URL((await _discover(client, settings))["authorization_endpoint"]).update_query(query))


async def redeem(
    client: Client, settings: HostingSettings, secret: str, back_url: str, code: str
) -> Identity:
    assert settings.google_client_secret
    provider = await _discover(client, settings)
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": back_url,
        "code_verifier": _verifier(secret),
        "client_id": str(settings.google_client_id),
        "client_secret": settings.google_client_secret.get_secret_value(),
    }
    tokens = await _ask(client, provider["token_endpoint"], form)
    keys = await _ask(client, provider["jwks_uri"])
    try:
        claims = _claims(settings, tokens.get("id_token", ""), keys, _nonce(secret))
    except (jwt.PyJWTError, KeyError) as error:
        log.warning("An ID token was refused: %s", error)
        raise Forbidden("Google's answer could not be confirmed. Try again.") from None
    email, verified = claims["email"].lower(), claims.get("email_verified") in (True, "true")
    vouched = verified and (email.endswith("@gmail.com") or bool(claims.get("hd")))
    return Identity(_issuer(settings), claims["sub"], email, verified, vouched)


def _claims(settings: HostingSettings, token: str, keys: dict[str, Any], nonce: str) -> dict[str, Any]:
    claims: dict[str, Any] = jwt.decode(
        token,
        jwt.PyJWKSet.from_dict(keys)[jwt.get_unverified_header(token)["kid"]].key,
        ["RS256"],
        {"require": ["exp", "sub", "email", "nonce"], "strict_aud": True},
        audience=settings.google_client_id,
        issuer=[_issuer(settings), _issuer(settings).removeprefix("https://")],  # Google writes both
        leeway=CLOCK_SKEW_SECONDS,
    )
    if claims["nonce"] != nonce:
        raise jwt.InvalidTokenError("It was made for another sign-in.")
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
