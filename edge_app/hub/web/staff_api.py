"""Accounts, tokens, and who entered what."""

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field

from edge_app.hub import backups
from edge_app.hub.records import Account, Entry, Role
from edge_app.hub.store import accounts, entries
from edge_app.hub.web.context import ThisHub
from edge_app.store import credentials
from edge_app.web.access import require_full_access
from edge_app.web.api import tokens
from edge_app.web.api.crop_schemas import Body, found
from edge_app.web.api.paging import Cursor, Identifier, Limit, Listing

router = APIRouter(tags=["staff"])
_OWNERS = [Depends(require_full_access)]


class NewRole(Body):
    role: Role


class NewAccount(NewRole):
    name: str = Field(min_length=1, max_length=accounts.MAX_NAME_LENGTH)


class FirstPassword(BaseModel):
    password: str = Field(description="Shown this once.")


@router.get("/entries")
def list_entries(
    running: ThisHub, crop_id: Identifier = None, limit: Limit = 100, cursor: Cursor = None
) -> Listing[Entry]:
    """What was entered through the hub, and by whom; the last first."""
    with running.hub.database.read() as connection:
        rows = entries.latest(connection, limit + 1, [crop_id] if crop_id else [], cursor)
    return Listing[Entry](items=rows[:limit], next=rows[limit - 1].id if rows[limit:] else None)


@router.get("/accounts", dependencies=_OWNERS)
def list_accounts(running: ThisHub) -> Listing[Account]:
    with running.hub.database.read() as connection:
        return Listing[Account](items=accounts.every(connection), next=None)


@router.post("/accounts", status_code=201, dependencies=_OWNERS)
def add_account(running: ThisHub, wanted: NewAccount) -> FirstPassword:
    password = credentials.new_password()
    with running.hub.database.write() as connection:
        accounts.add(connection, wanted.name, wanted.role, password)
    return FirstPassword(password=password)


@router.patch("/accounts/{name}", status_code=204, dependencies=_OWNERS)
def change_role(running: ThisHub, name: str, wanted: NewRole) -> None:
    with running.hub.database.write() as connection:
        accounts.set_role(
            connection, found(accounts.named(connection, name), "account"), wanted.role
        )


@router.post("/accounts/{name}/password", dependencies=_OWNERS)
def reset_password(running: ThisHub, name: str) -> FirstPassword:
    """Signs that person out everywhere."""
    password = credentials.new_password()
    with running.hub.database.write() as connection:
        accounts.set_password(
            connection, found(accounts.named(connection, name), "account"), password
        )
    return FirstPassword(password=password)


@router.delete("/accounts/{name}", status_code=204, dependencies=_OWNERS)
def remove_account(running: ThisHub, name: str) -> None:
    """What they entered keeps their name."""
    with running.hub.database.write() as connection:
        accounts.remove(connection, found(accounts.named(connection, name), "account"))


router.add_api_route("/tokens", tokens.list_tokens, dependencies=_OWNERS)
router.add_api_route(
    "/tokens", tokens.create_token, methods=["POST"], status_code=201, dependencies=_OWNERS
)


@router.delete("/tokens/{token_id}", status_code=204, dependencies=_OWNERS)
def revoke_token(running: ThisHub, token_id: str) -> None:
    if not backups.revoke_token(running.hub, token_id):
        raise HTTPException(404, "there is no such token")
