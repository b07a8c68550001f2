"""For admins: everybody's accounts."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request

from doorstep.accounts import users
from doorstep.accounts.links import make_link
from doorstep.accounts.roles import Role
from doorstep.catalog.browsing_cursors import page_by_id
from doorstep.web.api.shapes import Input, Line, Output, PageOf, Paging
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheHome, site_url

router = APIRouter(prefix="/users", tags=["users"])


class User(Output):
    id: int
    email: str | None
    role: Role
    verified: bool
    time_zone: str | None
    created_at: datetime


class UserInput(Input):
    email: Line
    role: Role = "member"


class RoleInput(Input):
    role: Role


class Link(Output):
    url: str


@router.get("")
async def list_users(paging: Annotated[Paging, Query()], home: TheHome, _: Admin) -> PageOf[User]:
    found = await home.reading(users.list_users)
    return PageOf[User].model_validate(page_by_id(found, lambda one: one.id, paging.cursor, paging.limit))


@router.post("", status_code=201)
async def add_user(wanted: UserInput, home: TheHome, _: Admin) -> User:
    """They choose their password through a reset link."""
    return User.model_validate(await home.writing(users.add_user, wanted.email, wanted.role, home.now()))


@router.get("/{user_id}")
async def get_user(user_id: Id, home: TheHome, _: Admin) -> User:
    return User.model_validate(await home.reading(users.get_user, user_id))


@router.patch("/{user_id}")
async def set_role(user_id: Id, wanted: RoleInput, home: TheHome, _: Admin) -> User:
    return User.model_validate(await home.writing(users.set_role, user_id, wanted.role, home.now()))


@router.delete("/{user_id}", status_code=204)
async def delete_user(user_id: Id, home: TheHome, _: Admin) -> None:
    await home.writing(users.delete_user, user_id, home.now())


@router.post("/{user_id}/reset-link", status_code=201)
async def make_reset_link(user_id: Id, request: Request, home: TheHome, caller: Admin) -> Link:
    """To hand over yourself. It works once, for a day. It takes a session, not an API key."""
    caller.require("account")  # or a leaked key could take over any account
    return Link(url=site_url(request) + await home.writing(make_link, "reset", user_id, home.now()))
