"""A local OpenID Connect provider that checks what Google checks, and can be told to issue bad tokens."""

import base64
import hashlib
import json
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from yarl import URL

from tests.support.server import Reply, Server, redirect

CLIENT_ID, CLIENT_SECRET = "doorstep.apps.example", "client-secret"


@cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


class Provider(Server):
    def __init__(self):
        super().__init__()
        self.claims = None  # of whoever is at the browser; with none, they refuse
        self.sign = lambda claims: jwt.encode(claims, key("own"), "RS256", {"kid": "own"})
        self._grants = {}

    async def __aenter__(self):
        await super().__aenter__()
        public = jwt.algorithms.RSAAlgorithm.to_jwk(key("own").public_key(), as_dict=True)
        description = {
            "issuer": self.url,
            "authorization_endpoint": self.on("/authorize", self._authorize),
            "token_endpoint": self.on("/token", self._redeem),
            "jwks_uri": self.on("/keys", json.dumps({"keys": [public | {"kid": "own", "alg": "RS256"}]})),
        }
        self.on("/.well-known/openid-configuration", json.dumps(description))
        return self

    @property
    def settings(self):
        return {
            "google_client_id": CLIENT_ID,
            "google_client_secret": CLIENT_SECRET,
            "google_issuer": self.url,
        }

    def be(self, subject, email, **more):
        self.claims = {"sub": subject, "email": email, "email_verified": True} | more

    def consent(self, url):
        """Where the browser is sent back to from the provider's page at `url`."""
        asked = URL(url).query
        assert (asked["client_id"], asked["response_type"]) == (CLIENT_ID, "code")
        assert {"openid", "email"} <= set(asked["scope"].split())
        answer = {"error": "access_denied"}
        if self.claims:
            answer = {"code": secrets.token_urlsafe()}
            self._grants[answer["code"]] = (asked, self.claims)
        return str(URL(asked["redirect_uri"]).update_query(state=asked["state"], **answer))

    async def _authorize(self, request):
        return redirect(self.consent(str(request.url)))

    async def _redeem(self, request):
        form = dict(parse_qsl(await request.text()))
        asked, claims = self._grants.pop(form["code"], ({}, None))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (
            (form["client_id"], form["client_secret"]) != (CLIENT_ID, CLIENT_SECRET)
            or (form["grant_type"], form["redirect_uri"]) != ("authorization_code", asked.get("redirect_uri"))
            or (asked["code_challenge_method"], asked["code_challenge"]) != ("S256", proof.decode())
            or not 43 <= len(form["code_verifier"]) <= 128
        ):
            return Reply(json.dumps({"error": "invalid_grant"}), 400)
        now = int(time.time())
        usual = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 3600, "nonce": asked["nonce"]}
        stated = {name: value for name, value in (usual | claims).items() if value is not None}
        return json.dumps({"access_token": "unused", "token_type": "Bearer", "id_token": self.sign(stated)})
