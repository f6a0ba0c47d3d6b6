"""What a person entered no longer hangs on a measurement, a crop or the newest picture."""

from datetime import timedelta
from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

# Frames that were stored further apart came from different runs of `ingest`.
_BETWEEN_IMPORTS = timedelta(minutes=10)


def upgrade() -> None:
    op.add_column("crops", sa.Column("harvested_on", sa.Date()))
    for name in ("harvest_marked_at", "standing_at", "deleted_at"):
        op.add_column("crops", sa.Column(name, sa.DateTime()))
    op.execute(
        """UPDATE crops SET harvest_marked_at = harvested_at WHERE id IN
        (SELECT crop_id FROM notes WHERE kind = 'harvested' AND text = 'Marked as harvested.')"""
    )
    op.add_column("plants", sa.Column("hidden", sa.Boolean(), nullable=False, server_default="0"))
    for name in ("joined_to", "joined_without"):
        op.add_column("plants", sa.Column(name, sa.String(32)))
    _group_imports()
    _keep_withdrawn_measurements()
    _place_weighings()


def _group_imports() -> None:
    op.add_column("captures", sa.Column("import_id", sa.String(32)))
    op.create_index("ix_captures_import_id", "captures", ["import_id"])
    connection = op.get_bind()
    imported = "SELECT id, camera FROM captures WHERE origin = 'import' ORDER BY camera, id"
    for _, rows in groupby(connection.execute(sa.text(imported)).all(), lambda row: row.camera):
        last_us, import_id = 0, ""
        for row in rows:
            # An identifier starts with the time at which it was made.
            stored_us = int(row.id[:14], 16)
            if not import_id or timedelta(microseconds=stored_us - last_us) > _BETWEEN_IMPORTS:
                import_id = row.id[:14] + row.id[:13:-1]
            last_us = stored_us
            statement = sa.text("UPDATE captures SET import_id = :import_id WHERE id = :id")
            connection.execute(statement, {"import_id": import_id, "id": row.id})


def _keep_withdrawn_measurements() -> None:
    earlier = sa.Table("earlier_measurements", sa.MetaData(), autoload_with=op.get_bind())
    shared = [column for column in earlier.c if column.name not in ("change", "withdrawn")]
    withdrawn = op.create_table(
        "withdrawn_measurements",
        *(sa.Column(column.name, column.type, nullable=column.nullable) for column in shared),
        sa.Column("outline_px", sa.LargeBinary(), nullable=False),
        sa.Column("excluded", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_withdrawn_measurements"),
        sa.ForeignKeyConstraint(
            ["capture_id"], ["captures.id"], name="fk_withdrawn_measurements_capture_id"
        ),
    )
    for name in ("capture_id", "plant_id"):
        op.create_index(f"ix_withdrawn_measurements_{name}", "withdrawn_measurements", [name])
    rows = sa.select(*shared, sa.literal(b""), sa.false()).where(earlier.c.withdrawn)
    op.execute(withdrawn.insert().from_select(withdrawn.c.keys(), rows))


def _place_weighings() -> None:
    op.rename_table("weighings", "unplaced_weighings")
    op.create_table(
        "weighings",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("weight_g", sa.Float(), nullable=False),
        sa.Column("weighed_at", sa.DateTime(), nullable=False),
        sa.Column("dated", sa.Boolean(), nullable=False),
        sa.Column("upload_id", sa.String(32)),
        sa.Column("upload_name", sa.Text()),
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("capture_id", sa.String(32), nullable=False),
        sa.Column("captured_at", sa.DateTime(), nullable=False),
        *(sa.Column(n, sa.Integer(), nullable=False) for n in ("x_px", "y_px", "width", "height")),
        sa.Column("plant_id", sa.String(32)),
        sa.Column("measurement_id", sa.String(32)),
        sa.Column("model", sa.Text()),
        sa.Column("raw_weight_g", sa.Float()),
        sa.Column("projected_area_cm2", sa.Float()),
        sa.Column("other_models_g", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_weighings"),
    )
    # Those whose measurement was withdrawn had vanished from view, and come back.
    for table in ("measurements", "withdrawn_measurements"):
        op.execute(
            f"""INSERT INTO weighings
            SELECT w.id, w.weight_g, m.captured_at, FALSE, NULL, NULL, m.camera, m.capture_id,
                m.captured_at, m.centre_x_px, m.centre_y_px, c.width, c.height, m.plant_id, m.id,
                w.model, w.raw_weight_g, w.projected_area_cm2, w.other_models_g
            FROM unplaced_weighings w
            JOIN {table} m ON m.id = w.measurement_id
            JOIN captures c ON c.id = m.capture_id"""
        )
    op.drop_table("unplaced_weighings")
