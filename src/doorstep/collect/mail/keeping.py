"""Store one message that holds listings, whether it came from a mailbox or a file."""

from collections import Counter
from email.parser import BytesHeaderParser

from sqlalchemy import Connection

from doorstep.catalog.dated import record_dated
from doorstep.catalog.observing import Sighting
from doorstep.catalog.taken_in import key_for
from doorstep.extract.mail.message import CONTENT_TYPE
from doorstep.model import Page
from doorstep.store.batches import Values, insert_rows
from doorstep.store.home import Home
from doorstep.store.schema.collection import documents


def message_key(content: bytes) -> str:
    """By its Message-ID, as a copy in another folder or file has other headers."""
    stated = str(BytesHeaderParser().parsebytes(content)["Message-ID"] or "").strip()
    return key_for(b"mail", stated.encode(errors="replace") or content)


def land_mail(home: Home, content: bytes) -> Values:
    """Unlike a page, a message is read before it is kept, so that other mail never reaches the raw store."""
    digest = home.raw.put(content)
    return {
        "hash": digest,
        "role": "mail",
        "url": f"mail:{digest[:16]}",
        "content_type": CONTENT_TYPE,
        "size": len(content),
    }


def keep_mail(
    home: Home, connection: Connection, document: Values, page: Page, sighting: Sighting
) -> Counter[str]:
    insert_rows(connection, documents, [document | {"run_id": sighting.run_id, "landed_at": sighting.at}])
    counts = record_dated(home, connection, page.listings, sighting).counts
    return counts + Counter(pages=1, listings=len(page.listings))
