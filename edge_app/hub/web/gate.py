"""Lets staff in by name, with the rights of their role."""

from functools import cache

from edge_app.hub.records import Role
from edge_app.hub.store import accounts
from edge_app.store import credentials
from edge_app.store.database import Connection
from edge_app.web.gate import Gate, Visitor


class StaffGate(Gate):
    asks_name = True
    refusal = "That name and password do not match."
    command = "rosette hub account set NAME"

    def by_session(self, connection: Connection, secret: str) -> Visitor | None:
        account = accounts.of_session(connection, secret)
        if account is None:
            return None
        return Visitor(
            account.name, writes=account.role is not Role.VIEWER, manages=account.role is Role.OWNER
        )

    def is_set_up(self, connection: Connection) -> bool:
        return bool(accounts.every(connection))

    def admits(self, connection: Connection, name: str, password: str) -> bool:
        stored = accounts.password_hash(connection, name)
        return credentials.password_matches(stored or _nobodys_hash(), password) and bool(stored)

    def open_session(self, connection: Connection, name: str) -> str:
        return accounts.open_session(connection, name)


@cache
def _nobodys_hash() -> str:
    """An unknown name takes as long to refuse as a wrong password does."""
    return credentials.hash_password(credentials.new_password())
