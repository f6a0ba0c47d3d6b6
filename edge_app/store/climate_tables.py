"""The climate. A change here needs a migration in migrations/versions."""

from sqlalchemy import Column, Date, Float, Integer, Table, Text

from edge_app.store.columns import Id, UtcTime
from edge_app.store.tables import Json, metadata

climate_samples = Table(
    "climate_samples",
    metadata,
    Column("at", UtcTime, primary_key=True),
    # Empty for those that came by REST or MQTT.
    Column("upload_id", Id, primary_key=True),
    *(
        Column(name, Float)
        for name in ("light_umol_m2_s", "temperature_c", "humidity_percent", "co2_ppm")
    ),
)

climate_days = Table(
    "climate_days",
    metadata,
    Column("day", Date, primary_key=True),
    Column("timezone", Text, nullable=False),
    *(Column(name, Float) for name in ("light_mol_m2", "degree_days")),
    *(Column(name, Float) for name in ("temperature_c", "humidity_percent", "co2_ppm")),
)

climate_uploads = Table(
    "climate_uploads",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("first_at", UtcTime, nullable=False),
    Column("last_at", UtcTime, nullable=False),
    Column("samples", Integer, nullable=False),
    Column("columns", Json, nullable=False),
)
