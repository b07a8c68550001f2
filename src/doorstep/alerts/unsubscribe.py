"""The token in an e-mail's unsubscribe link, which lets a recipient leave without signing in."""

import hmac
import re

from sqlalchemy import Connection, select

from doorstep.alerts.outcomes import fail_pending
from doorstep.store.schema.alerts import destinations

_TOKEN = re.compile(r"([0-9]{1,18})\.[0-9a-f]{32}")


def unsubscribe_token(destination_id: int, secret: str) -> str:
    return f"{destination_id}.{hmac.digest(secret.encode(), b'unsubscribe', 'sha256')[:16].hex()}"


def verify(connection: Connection, token: str) -> int | None:
    """The destination that a token is for, if it is genuine."""
    if not (found := _TOKEN.fullmatch(token)):
        return None
    destination_id = int(found[1])
    secret = connection.scalar(select(destinations.c.secret).filter_by(id=destination_id))
    genuine = secret and hmac.compare_digest(token, unsubscribe_token(destination_id, secret))
    return destination_id if genuine else None


def unsubscribe(connection: Connection, token: str) -> bool:
    """Nothing more is sent, even if the owner adds the address again. False if the token isn't genuine."""
    destination_id = verify(connection, token)
    if destination_id is None:
        return False
    connection.execute(destinations.update().filter_by(id=destination_id).values(status="unsubscribed"))
    fail_pending(connection, destination_id, "The recipient unsubscribed.")
    return True
