"""Heads weighed on a scale, and the calibration that they give."""

from fastapi import APIRouter, HTTPException, UploadFile
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection

from edge_app.crop.cells import MAX_WEIGHT_G, MIN_WEIGHT_G
from edge_app.crop.spreadsheets import MAX_BYTES
from edge_app.station.crops import weighing
from edge_app.station.crops.accuracy import Accuracy, accuracy_of
from edge_app.station.crops.crop_alerts import review_crops
from edge_app.store import plants
from edge_app.web.api.crop_shapes import Body, Day, found
from edge_app.web.api.crops import find_crop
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
    calibration: Accuracy


@router.get("/crops/{crop_id}/calibration")
def get_calibration(station: ThisStation, crop_id: str) -> Accuracy:
    """From the weighed heads of this crop's variety under its camera, earlier crops' too."""
    with station.store.read() as connection:
        return accuracy_of(connection, find_crop(connection, crop_id))


@router.post("/weighings", status_code=201)
def weigh_head(station: ThisStation, head: Weighing) -> Recorded:
    """Replaces a weight that the plant was given within half a day."""
    with station.store.write() as connection:
        if head.plant_id is not None:
            plant = found(plants.get(connection, head.plant_id), "plant")
            seen = weighing.measurement_on(
                connection, plant, head.weighed_on, station.settings.zone
            )
        else:
            seen = found(plants.sighting(connection, head.measurement_id), "measurement")
        weighing.record(connection, seen, head.weight_g)
        return _recalibrated(connection, seen.crop_id, 1)


@router.post("/crops/{crop_id}/weighings", status_code=201)
def upload_weights(station: ThisStation, crop_id: str, file: UploadFile) -> Recorded:
    """A CSV or xlsx with the columns plant, weight (g) and, if you like, date. All or nothing."""
    data = file.file.read(MAX_BYTES + 1)
    with station.store.write() as connection:
        crop = find_crop(connection, crop_id)
        count = weighing.record_sheet(connection, crop, data, station.settings.zone)
        return _recalibrated(connection, crop_id, count)


@router.delete("/weighings/{weighing_id}", status_code=204)
def forget_weighing(station: ThisStation, weighing_id: str) -> None:
    with station.store.write() as connection:
        if not weighing.forget(connection, weighing_id):
            raise HTTPException(404, "there is no such weighing")
        weighing.recalibrate(connection)
        review_crops(connection)


def _recalibrated(connection: Connection, crop_id: str, count: int) -> Recorded:
    weighing.recalibrate(connection)
    crop = find_crop(connection, crop_id)
    review_crops(connection, crop.camera)
    return Recorded(recorded=count, calibration=accuracy_of(connection, crop))
