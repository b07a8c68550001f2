"""Everything that takes a password or spends a link. Passwords are hashed outside any transaction."""

from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.accounts.hashes import hash_password, is_password
from doorstep.accounts.links import check_link, revoke_links, use_link
from doorstep.accounts.sessions import Session, end_every_session, start_session
from doorstep.accounts.users import User, add_user, delete_user, find_user, get_user, read_email, require_free
from doorstep.installation import Installation
from doorstep.model.errors import Forbidden, NotSignedIn
from doorstep.store.schema.accounts import api_keys, users
from doorstep.store.schema.hosted import google_accounts

_WRONG = "That e-mail address and password don't match."


async def set_up(installation: Installation, token: str, email: str, password: str) -> Session:
    """Give the operator an account."""
    await installation.reading(check_link, "setup", token, installation.now())
    email, hashed = read_email(email), await hash_password(password)

    def save(connection: Connection) -> Session:
        user_id = use_link(connection, "setup", token, installation.now()).user_id
        require_free(connection, email)
        connection.execute(users.update().filter_by(id=user_id).values(email=email))
        return _start_afresh(connection, installation, user_id, hashed)

    return await installation.writing(save)


async def sign_in(installation: Installation, email: str, password: str) -> Session:
    user = await installation.reading(find_user, email)
    hashed = await installation.reading(_password_hash, user.id) if user else None
    if not await is_password(password, hashed) or user is None:
        raise NotSignedIn(_WRONG)

    def start(connection: Connection) -> Session:
        # The password may have been changed while this one was being checked.
        unchanged = select(users.c.id).filter_by(id=user.id, password_hash=hashed).with_for_update()
        if connection.scalar(unchanged) is None:
            raise NotSignedIn(_WRONG)
        return start_session(connection, installation, user.id)

    return await installation.writing(start)


async def enter(installation: Installation, token: str) -> Session:
    """Sign in through a one-time link."""

    def start(connection: Connection) -> Session:
        return start_session(
            connection, installation, use_link(connection, "enter", token, installation.now()).user_id
        )

    return await installation.writing(start)


async def sign_up(installation: Installation, email: str, password: str) -> Session:
    if not installation.settings.web.sign_up:
        raise Forbidden("Sign-up is closed. Ask an admin for an account.")
    email, hashed = read_email(email), await hash_password(password)

    def save(connection: Connection) -> Session:
        user = add_user(connection, email, "member", installation.now(), password_hash=hashed)
        return start_session(connection, installation, user.id)

    return await installation.writing(save)


def verify_email(connection: Connection, token: str, now: datetime) -> User:
    user_id = use_link(connection, "verify", token, now).user_id
    connection.execute(users.update().filter_by(id=user_id).values(verified_at=now))
    return get_user(connection, user_id)


async def reset_password(installation: Installation, token: str, password: str) -> Session:
    await installation.reading(check_link, "reset", token, installation.now())
    hashed = await hash_password(password)

    def save(connection: Connection) -> Session:
        user_id, mailed = use_link(connection, "reset", token, installation.now())
        user = get_user(connection, user_id)
        if mailed:  # whoever had the account may have connected their own Google account to it
            connection.execute(google_accounts.delete().filter_by(user_id=user_id, owns_address=False))
        if mailed and not user.verified:
            connection.execute(users.update().filter_by(id=user_id).values(verified_at=installation.now()))
            if user.role == "member":  # somebody else may have signed up with this address
                connection.execute(api_keys.delete().filter_by(owner_id=user_id))
        return _start_afresh(connection, installation, user_id, hashed)

    return await installation.writing(save)


async def change_password(installation: Installation, user_id: int, current: str, new: str) -> Session:
    """Change a user's password, end all their sessions, and return a new one."""
    await require_password(installation, user_id, current)
    return await installation.writing(_start_afresh, installation, user_id, await hash_password(new))


async def close_account(installation: Installation, user_id: int, password: str) -> None:
    await require_password(installation, user_id, password)
    await installation.writing(delete_user, user_id, installation.now())


async def require_password(installation: Installation, user_id: int, password: str) -> None:
    if not await is_password(password, await installation.reading(_password_hash, user_id)):
        raise Forbidden("That is not your password. Type it again.")


def _password_hash(connection: Connection, user_id: int) -> str | None:
    hashed: str | None = connection.scalar(select(users.c.password_hash).filter_by(id=user_id))
    return hashed


def _start_afresh(
    connection: Connection, installation: Installation, user_id: int, password_hash: str
) -> Session:
    connection.execute(users.update().filter_by(id=user_id).values(password_hash=password_hash))
    end_every_session(connection, user_id)
    revoke_links(connection, user_id)
    return start_session(connection, installation, user_id)
