"""Stations, staff, tokens, entries, and crops that are one."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    hub = op.create_table(
        "hub", sa.Column("id", sa.String(32), primary_key=True), sa.Column("copy_format", sa.Text)
    )
    op.bulk_insert(hub, [{"id": secrets.token_hex(16)}])
    op.create_table(
        "members",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.String(40), nullable=False),
        *(sa.Column(n, sa.Text, nullable=False) for n in ("station_id", "url", "token", "cursor")),
        *(sa.Column(name, sa.Text) for name in ("authority", "fingerprint", "problem")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("checks_name", "refilling")),
        sa.Column("generation", sa.Integer, nullable=False),
        sa.Column("health", sa.JSON, nullable=False),
        sa.Column("answered_at", sa.DateTime, nullable=False),
        sa.Column("copied_at", sa.DateTime),
        *(sa.UniqueConstraint(name, name=f"uq_members_{name}") for name in ("name", "station_id")),
    )
    op.create_table(
        "accounts",
        sa.Column("key", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "password_hash")),
        sa.Column("role", sa.String(16), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", sa.String(80), nullable=False),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
    )
    owner = sa.ForeignKey("accounts.key", name="fk_sessions_account", ondelete="CASCADE")
    op.create_table(
        "sessions",
        sa.Column("digest", sa.String(64), primary_key=True),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("account", sa.Text, owner),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("by", "action", "details")),
        sa.Column("station", sa.Text),
        *(sa.Column(name, sa.Text, index=True) for name in ("crop_id", "record_id")),
        sa.Column("confirmed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "crop_groups",
        sa.Column("crop_id", sa.Text, primary_key=True),
        sa.Column("group_id", sa.String(32), nullable=False),
    )
