"""Crops that move, orders, cuts, kept forecasts, scouting and the climate."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("crops", sa.Column("sown_on", sa.Date))
    op.add_column("crops", sa.Column("moves", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("crops", sa.Column("marker", sa.Integer))
    op.add_column("captures", sa.Column("markers", sa.JSON))
    op.add_column("alerts", sa.Column("week", sa.Date))
    op.create_table(
        "moves",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("crop_id", sa.String(32), nullable=False),
        sa.Column("camera", sa.String(40)),
        sa.Column("zone", sa.JSON),
        sa.Column("since", sa.DateTime),
        sa.Column("home", sa.Boolean, nullable=False),
    )
    op.create_table(
        "line_rules",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("camera", sa.String(40), nullable=False),
        sa.Column("zone", sa.JSON),
        sa.Column("age_days", sa.Integer, nullable=False),
        sa.Column("days", sa.Integer, nullable=False),
        sa.Column("variety", sa.String(80), nullable=False),
        sa.Column("since", sa.Date),
        sa.Column("timezone", sa.Text, nullable=False),
    )
    op.create_table(
        "orders",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("due_on", sa.Date, nullable=False),
        sa.Column("heads", sa.Integer, nullable=False),
        sa.Column("variety", sa.String(80), nullable=False),
        sa.Column("customer", sa.String(80), nullable=False),
        sa.Column("upload_id", sa.String(32)),
        sa.Column("upload_name", sa.Text),
    )
    op.create_table(
        "cuts",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("crop_id", sa.String(32), nullable=False),
        sa.Column("cut_on", sa.Date, nullable=False),
        sa.Column("heads", sa.Integer, nullable=False),
        sa.Column("weight_kg", sa.Float),
        sa.Column("rejects", sa.JSON, nullable=False),
    )
    op.create_table(
        "forecasts",
        sa.Column(
            "crop_id",
            sa.String(32),
            sa.ForeignKey("crops.id", name="fk_forecasts_crop_id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("made_at", sa.DateTime, primary_key=True),
        sa.Column("target_weight_g", sa.Float, nullable=False),
        sa.Column("projection", sa.JSON, nullable=False),
    )
    op.create_table(
        "crop_summaries",
        sa.Column(
            "crop_id",
            sa.String(32),
            sa.ForeignKey("crops.id", name="fk_crop_summaries_crop_id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("seen", sa.Integer, nullable=False),
        sa.Column("exchanged", sa.Boolean, nullable=False),
        *(
            sa.Column(name, sa.JSON, nullable=False)
            for name in ("days", "weights_g", "ratios", "slope_errors")
        ),
        sa.Column("projection", sa.JSON),
        sa.Column("slope", sa.Float),
    )
    op.create_table(
        "scores",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("scored_at", sa.DateTime, nullable=False),
        *(
            sa.Column(name, sa.Integer, nullable=False)
            for name in ("tipburn", "x_px", "y_px", "radius_px")
        ),
        *(
            sa.Column(name, sa.Boolean, nullable=False)
            for name in ("bolting", "disease", "has_photo")
        ),
        *(
            sa.Column(name, sa.String(32), nullable=False)
            for name in ("crop_id", "measurement_id", "capture_id")
        ),
        sa.Column("plant_id", sa.String(32)),
        sa.Column("remark", sa.Text, nullable=False),
    )
    op.create_table(
        "climate_samples",
        sa.Column("at", sa.DateTime, primary_key=True),
        sa.Column("upload_id", sa.String(32), primary_key=True),
        *(
            sa.Column(name, sa.Float)
            for name in ("light_umol_m2_s", "temperature_c", "humidity_percent", "co2_ppm")
        ),
    )
    op.create_table(
        "climate_days",
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("timezone", sa.Text, nullable=False),
        *(sa.Column(name, sa.Float) for name in ("light_mol_m2", "degree_days")),
        *(sa.Column(name, sa.Float) for name in ("temperature_c", "humidity_percent", "co2_ppm")),
    )
    op.create_table(
        "climate_uploads",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("first_at", sa.DateTime, nullable=False),
        sa.Column("last_at", sa.DateTime, nullable=False),
        sa.Column("samples", sa.Integer, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
    )
    op.create_index("ix_orders_due_on", "orders", ["due_on"])
    op.create_index("ix_cuts_crop_id", "cuts", ["crop_id"])
