"""A user's API keys."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from doorstep.accounts import api_keys
from doorstep.accounts.users import KeyScope
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf, Url
from doorstep.web.security import SignedIn
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/keys", tags=["account"])


class KeyInput(Input):
    name: Line
    scopes: list[KeyScope] = Field(["read"], max_length=10)
    source: Line | None = None
    """With the scope `submit`: the source of every listing that it submits."""
    webhook_url: Url | None = None
    """With the scope `submit`: told how each submission ends."""


class Key(Output):
    id: int
    name: str
    hint: str
    """Its first characters."""
    scopes: list[KeyScope]
    source: str | None
    created_at: datetime


class NewKey(Output):
    key: Key
    secret: str
    """Shown only now."""
    webhook_secret: str | None


@router.get("")
async def list_keys(paging: Paged, installation: TheInstallation, caller: SignedIn) -> PageOf[Key]:
    found = await installation.reading(api_keys.list_keys, caller.user.id)
    return PageOf[Key].model_validate(paging.of(found))


@router.post("", status_code=201)
async def create_key(wanted: KeyInput, installation: TheInstallation, caller: SignedIn) -> NewKey:
    allowed = installation.settings.network.allow_private
    return NewKey.model_validate(
        await installation.writing(
            api_keys.create_key, caller.user, now=installation.now(), allow_private=allowed, **dict(wanted)
        )
    )


@router.delete("/{key_id}", status_code=204)
async def revoke_key(key_id: Id, installation: TheInstallation, caller: SignedIn) -> None:
    await installation.writing(api_keys.revoke_key, caller.user.id, key_id)
