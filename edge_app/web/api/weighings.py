"""Heads weighed on a scale, and the calibration that they give."""

from datetime import date, datetime

from fastapi import APIRouter, HTTPException, UploadFile
from pydantic import BaseModel, Field, model_validator

from edge_app.agronomy.accuracy import Accuracy, WeighedHead
from edge_app.agronomy.scale_weights import check_grams
from edge_app.agronomy.sheets.cells import MAX_WEIGHT_G, MIN_WEIGHT_G
from edge_app.agronomy.sheets.spreadsheets import MAX_BYTES
from edge_app.station.growing import uploads, weighed_heads, weighing
from edge_app.station.growing.crop_alerts import review_crops
from edge_app.station.growing.recalibration import recalibrate
from edge_app.station.growing.reports import accuracy_of
from edge_app.store import measurements, plants, weighings
from edge_app.store.database import Connection
from edge_app.web.api.crop_schemas import Body, Day, found, page_of
from edge_app.web.api.crops import find_crop
from edge_app.web.api.paging import Cursor, Identifier, Limit, Listing
from edge_app.web.context import ThisStation

router = APIRouter(tags=["calibration"])


class Weighing(Body):
    """Names a plant, or one measurement of it."""

    weight_g: float = Field(ge=MIN_WEIGHT_G, le=MAX_WEIGHT_G)
    plant_id: str | None = Field(default=None, max_length=64)
    weighed_on: Day | None = Field(default=None, description="By default, when it was last seen.")
    measurement_id: str | None = Field(default=None, max_length=64)

    @model_validator(mode="after")
    def _names_one(self) -> "Weighing":
        if (self.plant_id is None) == (self.measurement_id is None):
            raise ValueError("give either plant_id or measurement_id")
        if self.weighed_on and self.measurement_id:
            raise ValueError("a measurement has its own date; leave weighed_on out")
        return self


class Recorded(BaseModel):
    recorded: int = Field(description="How many heads this request gave a weight.")
    id: str | None = Field(default=None, description="Of a single weighing.")
    upload_id: str | None = Field(default=None, description="Of a sheet that held anything new.")
    calibration: Accuracy


class SheetRow(BaseModel):
    row: str
    plant_id: str | None
    number: int | None
    weight_g: float
    weighed_on: date
    dated: bool = Field(
        description="False if the sheet gives no day, so that the picture's counts."
    )
    captured_at: datetime = Field(description="Of the picture that it is compared with.")
    estimate_g: float | None = Field(description="What the station makes of that head now.")
    earlier_g: float | None = Field(description="A weight that it has for that day already.")


@router.get("/crops/{crop_id}/calibration")
def get_calibration(station: ThisStation, crop_id: str) -> Accuracy:
    """From the weighed heads of this crop's variety, other crops' too."""
    with station.store.read() as connection:
        return accuracy_of(connection, find_crop(connection, crop_id))


@router.get("/weighings")
def list_weighings(
    station: ThisStation, plant_id: Identifier = None, limit: Limit = 100, cursor: Cursor = None
) -> Listing[WeighedHead]:
    """Every weight that was entered, by the time of its picture."""
    with station.store.read() as connection:
        heads = weighed_heads.every(connection)
    wanted = [WeighedHead.of(head) for head in heads if plant_id in (None, head.plant_id)]
    return page_of(wanted, limit, cursor)


@router.post("/weighings", status_code=201)
def weigh_head(station: ThisStation, head: Weighing) -> Recorded:
    """It counts in place of a weight that the plant was given within half a day, which is kept."""
    zone = station.settings.zone
    with station.store.write() as connection:
        if head.plant_id is not None:
            plant = found(plants.get(connection, head.plant_id), "plant")
            seen = weighing.measurement_on(connection, plant, head.weighed_on, zone)
        else:
            seen = found(measurements.get(connection, head.measurement_id), "measurement")
        weighing.check_weighable(connection, seen)
        check_grams(seen, head.weight_g)
        weighed_at = weighing.time_of(seen, head.weighed_on, zone) if head.weighed_on else None
        new = weighing.record(connection, seen, head.weight_g, weighed_at)
        return Recorded(recorded=1, id=new, calibration=_recalibrated(connection, seen.crop_id))


@router.post("/crops/{crop_id}/weighings", status_code=201)
def upload_weights(station: ThisStation, crop_id: str, file: UploadFile) -> Recorded:
    """A CSV or xlsx with the columns plant, weight (g) and, if you like, date. All or nothing."""
    data = file.file.read(MAX_BYTES + 1)
    with station.store.write() as connection:
        crop = find_crop(connection, crop_id)
        entries = uploads.read_sheet(connection, crop, data, station.settings.zone)
        upload_id = uploads.record_sheet(connection, entries, file.filename or "")
        calibration = _recalibrated(connection, crop_id)
    return Recorded(recorded=len(entries), upload_id=upload_id, calibration=calibration)


@router.post("/crops/{crop_id}/weighings/preview")
def preview_weights(station: ThisStation, crop_id: str, file: UploadFile) -> Listing[SheetRow]:
    """What the same upload would record. Nothing is stored."""
    data, zone = file.file.read(MAX_BYTES + 1), station.settings.zone
    with station.store.read() as connection:
        entries = uploads.read_sheet(connection, find_crop(connection, crop_id), data, zone)
    rows = [
        SheetRow(
            row=entry.head.row,
            plant_id=entry.measurement.plant_id,
            number=entry.number,
            weight_g=entry.head.weight_g,
            weighed_on=entry.weighed_at.astimezone(zone).date(),
            dated=entry.head.weighed_on is not None,
            captured_at=entry.measurement.captured_at,
            estimate_g=entry.measurement.fresh_weight_g,
            earlier_g=entry.earlier_g,
        )
        for entry in entries
    ]
    return Listing[SheetRow](items=rows, next=None)


@router.delete("/weighings/{weighing_id}", status_code=204)
def remove_weighing(station: ThisStation, weighing_id: str) -> None:
    """A weight that it had replaced counts again."""
    with station.store.write() as connection:
        _after_removing(connection, weighings.remove(connection, weighing_id), "weighing")


@router.delete("/uploads/{upload_id}", status_code=204)
def undo_upload(station: ThisStation, upload_id: str) -> None:
    """Removes every weight that one sheet added."""
    with station.store.write() as connection:
        _after_removing(connection, weighings.remove_upload(connection, upload_id), "upload")


def _after_removing(connection: Connection, removed: bool, noun: str) -> None:
    if not removed:
        raise HTTPException(404, f"there is no such {noun}")
    recalibrate(connection)
    review_crops(connection)


def _recalibrated(connection: Connection, crop_id: str | None) -> Accuracy:
    recalibrate(connection)
    crop = find_crop(connection, crop_id)
    review_crops(connection, crop.camera)
    return accuracy_of(connection, crop)
