"""For admins: everybody's accounts."""

from fastapi import APIRouter, Request

from doorstep.accounts import roles, users
from doorstep.accounts.links import password_link
from doorstep.accounts.users import Role, User
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf
from doorstep.web.security import Admin
from doorstep.web.site import Id, TheInstallation, site_url

router = APIRouter(prefix="/users", tags=["users"])


class UserInput(Input):
    email: Line
    role: Role = "member"


class RoleInput(Input):
    role: Role


class Link(Output):
    url: str


@router.get("")
async def list_users(paging: Paged, installation: TheInstallation, _: Admin) -> PageOf[User]:
    found = await installation.reading(users.list_users)
    return PageOf[User].model_validate(paging.of(found))


@router.post("", status_code=201)
async def add_user(wanted: UserInput, installation: TheInstallation, _: Admin) -> User:
    """They choose their password through a reset link."""
    return await installation.writing(users.add_user, wanted.email, wanted.role, installation.now())


@router.get("/{user_id}")
async def get_user(user_id: Id, installation: TheInstallation, _: Admin) -> User:
    return await installation.reading(users.get_user, user_id)


@router.patch("/{user_id}")
async def set_role(user_id: Id, wanted: RoleInput, installation: TheInstallation, _: Admin) -> User:
    """Destinations that only an admin may have are suspended while their owner isn't one."""
    return await installation.writing(roles.set_role, user_id, wanted.role, installation.now())


@router.delete("/{user_id}", status_code=204)
async def delete_user(user_id: Id, installation: TheInstallation, _: Admin) -> None:
    await installation.writing(users.delete_user, user_id, installation.now())


@router.post("/{user_id}/reset-link", status_code=201)
async def make_reset_link(
    user_id: Id, request: Request, installation: TheInstallation, caller: Admin
) -> Link:
    """To hand over yourself. It works once, for a day. It takes a session, not an API key."""
    caller.require("account")  # or a leaked key could take over any account
    path = await installation.writing(password_link, caller.user.id, user_id, installation.now())
    return Link(url=site_url(request) + path)
