"""A text that a user may have open in two places, such as a note or the letter."""

from sqlalchemy import Connection, select

from doorstep.model.errors import Conflict
from doorstep.store.schema.accounts import users


class ChangedMeanwhile(Conflict):
    def __init__(self, stored: str) -> None:
        super().__init__("This was changed in another tab or on another device. Reload the page to see how.")
        self.stored = stored


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def lock_texts(connection: Connection, user_id: int) -> None:
    """Lock the user's row, so that two saves of a note or a letter take turns."""
    connection.execute(select(users.c.id).filter_by(id=user_id).with_for_update(key_share=True))


def refuse_overwriting(stored: str, was: str, text: str) -> None:
    """Raise `ChangedMeanwhile` if saving `text`, an edit of `was`, would lose what was stored since."""
    if stored != tidy(was) and stored not in tidy(text):
        raise ChangedMeanwhile(stored)
