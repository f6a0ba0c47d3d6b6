"""What plants and crops are derived from, and the tracker's work. A change needs a migration.

These tables are not in the feed: a hub copies only what is derived from them.
"""

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    Float,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    false,
)

from edge_app.records.crop import CropDetails
from edge_app.records.plant import MarkKind
from edge_app.records.scale import Reach, Ruler
from edge_app.records.tracks import Filing, Track, View
from edge_app.store.columns import Choice, Id, Typed, UtcTime
from edge_app.store.tables import Json, metadata

crop_entries = Table(
    "crop_entries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", String(40)),
    Column("place_id", Id),
    Column("left_by", Id),
    Column("waiting", Boolean, nullable=False),
    Column("defaults", Typed(CropDetails), nullable=False),
    Column("inherited", Typed(CropDetails)),
    Column("typed", Typed(CropDetails), nullable=False),
    Column("harvested_on", Date),
    *(Column(name, UtcTime) for name in ("place_since", "since", "harvest_marked_at")),
    *(Column(name, UtcTime) for name in ("standing_at", "deleted_at")),
    *(Column(name, UtcTime) for name in ("kept_harvested_at", "kept_ended_at")),
    Column("kept_while_deleted", Boolean, nullable=False, server_default=false()),
)

# The crop that a note or a cut was entered on, while it is shown on the crop before that one.
entered_on = Table(
    "entered_on",
    metadata,
    Column("id", Id, primary_key=True),
    Column("crop_id", Id, nullable=False),
)

plant_names = Table(
    "plant_names",
    metadata,
    Column("id", Id, primary_key=True),
    Column("plant_id", Id, nullable=False),
    Column("number", Integer),
    Column("crop_id", Id),
    Column("capture_id", Id, nullable=False, index=True),
    *(Column(name, Float, nullable=False) for name in ("x_share", "y_share", "area")),
)

plant_marks = Table(
    "plant_marks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Choice(MarkKind, 16), nullable=False),
    Column("capture_id", Id, nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("x_px", "y_px", "area_px")),
    Column("plant_id", Id),
    Column("other_id", Id),
)

scales = Table(
    "scales",
    metadata,
    Column("capture_id", Id, primary_key=True),
    Column("id", Id, nullable=False),
    Column("ruler", Typed(Ruler), nullable=False),
    Column("applies_to", Choice(Reach, 16), nullable=False),
    Column("hand_held", Boolean, nullable=False),
)

# The plants that an earlier release gave a capture's measurements, by their identifiers.
kept_plants = Table(
    "kept_plants",
    metadata,
    Column("capture_id", Id, primary_key=True),
    Column("plant_ids", Json, nullable=False),
)

tracks = Table(
    "tracks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", String(40), nullable=False),
    Column("first_at", UtcTime, nullable=False),
    Column("needed_until", UtcTime, nullable=False),
    Column("track", Typed(Track), nullable=False),
    Column("filing", Typed(Filing), nullable=False),
    Index(None, "camera", "first_at"),
    Index(None, "camera", "needed_until"),
)

tracked_pictures = Table(
    "tracked_pictures",
    metadata,
    Column("capture_id", Id, primary_key=True),
    Column("camera", String(40), nullable=False),
    Column("captured_at", UtcTime, nullable=False),
    Column("view", Typed(View), nullable=False),
    Column("track_ids", Json, nullable=False),
    Index(None, "camera", "captured_at"),
)

# The tracker as it was after the picture at `captured_at`, having looked ahead to `judged_until`.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("camera", String(40), primary_key=True),
    Column("captured_at", UtcTime, primary_key=True),
    Column("judged_until", UtcTime, nullable=False),
    Column("tracker", LargeBinary, nullable=False),
)
