"""Moves and line rules, in the order that they were entered."""

from typing import Any

from sqlalchemy import Connection

from edge_app.records.places import LineRule, Move
from edge_app.store.columns import new_id
from edge_app.store.mapping import Mapper
from edge_app.store.planning_tables import line_rules, moves

_MOVES, _RULES = Mapper(Move, moves, "id"), Mapper(LineRule, line_rules, "id")


def add_move(connection: Connection, home: bool = False, **values: Any) -> Move:
    return _MOVES.insert(connection, {"id": new_id(), "home": home, **values})


def list_moves(connection: Connection, crop_id: str | None = None) -> list[Move]:
    return _MOVES.all(connection, *([moves.c.crop_id == crop_id] if crop_id else []))


def remove_move(connection: Connection, move_id: str) -> None:
    _MOVES.delete(connection, moves.c.id == move_id)


def add_rule(connection: Connection, **values: Any) -> LineRule:
    return _RULES.insert(connection, {"id": new_id(), **values})


def list_rules(connection: Connection) -> list[LineRule]:
    return _RULES.all(connection)


def remove_rule(connection: Connection, rule_id: str) -> LineRule | None:
    return next(iter(_RULES.delete(connection, line_rules.c.id == rule_id)), None)
