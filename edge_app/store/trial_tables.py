"""Trials. A change here needs a migration in migrations/versions."""

from sqlalchemy import Column, Date, Float, Table, Text

from edge_app.store.columns import Id
from edge_app.store.tables import Json, metadata

layout_entries = Table(
    "layout_entries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("plant_id", Id, nullable=False, index=True),
    Column("cells", Json, nullable=False),
    Column("upload_id", Id),
    Column("upload_name", Text),
)

hand_measurements = Table(
    "hand_measurements",
    metadata,
    Column("id", Id, primary_key=True),
    Column("plant_id", Id, index=True),
    *(Column(name, Id, nullable=False) for name in ("crop_id", "measurement_id")),
    Column("measured_on", Date, nullable=False),
    Column("trait", Text, nullable=False),
    Column("value", Float, nullable=False),
    Column("upload_id", Id),
    Column("upload_name", Text),
)
