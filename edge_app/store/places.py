"""Moves and line rules, in the order that they were entered."""

from collections.abc import Iterable
from datetime import datetime, time
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select

from edge_app.records.places import LineRule, Move
from edge_app.store import stale, stays
from edge_app.store.bench_tables import crop_entries
from edge_app.store.mapping import Mapper
from edge_app.store.planning_tables import line_rules, moves
from edge_app.store.stale import Step

_MOVES, _RULES = Mapper(Move, moves, "id"), Mapper(LineRule, line_rules, "id")


def add_move(connection: Connection, move: Move) -> None:
    _MOVES.insert_all(connection, [move])
    _mark_move(connection, move)


def list_moves(connection: Connection, crop_id: str | None = None) -> list[Move]:
    return _MOVES.all(connection, *([moves.c.crop_id == crop_id] if crop_id else []))


def remove_move(connection: Connection, move_id: str) -> None:
    for move in _MOVES.delete(connection, moves.c.id == move_id):
        _mark_move(connection, move)


def add_rule(connection: Connection, rule: LineRule) -> None:
    _RULES.insert_all(connection, [rule])
    _mark_rule(connection, rule)


def list_rules(connection: Connection) -> list[LineRule]:
    return _RULES.all(connection)


def remove_rule(connection: Connection, rule_id: str) -> LineRule | None:
    rule = next(iter(_RULES.delete(connection, line_rules.c.id == rule_id)), None)
    if rule:
        _mark_rule(connection, rule)
    return rule


def mark_visits(
    connection: Connection, cameras: Iterable[str | None], since: datetime | None
) -> None:
    """Marks as stale, from a time on, which moving crops these cameras see."""
    names = set(filter(None, cameras))
    stale.mark(connection, Step.CROPS, names, since)
    stale.mark(connection, Step.MEASUREMENTS, names, since)


def _mark_move(connection: Connection, move: Move) -> None:
    """The crop leaves where it lay, and the crop that it displaces may be taken by a rule."""
    told = [move, *list_moves(connection, move.crop_id)]
    home = stays.of_crop(connection, move.crop_id)
    cameras = [*(each.camera for each in told), *(rule.camera for rule in list_rules(connection))]
    mark_visits(connection, cameras, move.since)
    own = connection.scalar(select(crop_entries.c.camera).where(crop_entries.c.id == move.crop_id))
    stale.mark(connection, Step.CROPS, [own or stale.STATION], home.since if home else None)


def _mark_rule(connection: Connection, rule: LineRule) -> None:
    since = datetime.combine(rule.since, time(), ZoneInfo(rule.timezone)) if rule.since else None
    mark_visits(connection, [rule.camera], since)
