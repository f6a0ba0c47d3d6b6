"""Crops: their settings, figures, curves, pictures and notes."""

from datetime import date

from fastapi import APIRouter, HTTPException

from edge_app.agronomy.curves import Growth
from edge_app.errors import InputError
from edge_app.records.crop import Crop
from edge_app.station.growing import crop_edits, crop_views, planning
from edge_app.station.growing.reports import crop_growth, report_on
from edge_app.station.settle import changing
from edge_app.station.station import Station
from edge_app.store import cameras, crops, notes
from edge_app.store.albums import crop_album
from edge_app.store.columns import utc_now
from edge_app.store.database import Connection
from edge_app.store.table_files import TableRows
from edge_app.web.api import crop_schemas, downloads
from edge_app.web.api.crop_schemas import found, page_of, zoned
from edge_app.web.api.paging import Cursor, Limit, Listing
from edge_app.web.api.schemas import NOT_FOUND
from edge_app.web.context import LiveStation, ThisStation

MAX_NOTES = 1000

router = APIRouter(prefix="/crops", tags=["crops"])


@router.get("")
def list_crops(
    station: ThisStation, deleted: bool = False, limit: Limit = 100, cursor: Cursor = None
) -> Listing[crop_schemas.Crop]:
    """Lists the standing and past crops, or the `deleted` ones, oldest first."""
    with station.store.read() as connection:
        wanted = crops.deleted(connection) if deleted else crop_views.listed(connection)
    return page_of(list(map(crop_schemas.Crop.model_validate, wanted)), limit, cursor)


@router.post("", status_code=201, responses=NOT_FOUND)
def create_crop(station: LiveStation, wanted: crop_schemas.NewCrop) -> crop_schemas.WholeCrop:
    """Creates a crop, which takes over what has been captured of its plants so far."""
    with changing(station) as connection:
        check_camera(station, connection, wanted.camera)
        if not wanted.moves:
            crop_id = crop_edits.create(connection, wanted.camera, wanted.details())
        elif wanted.camera:
            raise InputError("a crop that moves has no camera of its own; add a move instead")
        else:
            crop_id = crop_edits.sow(connection, wanted.details())
    return get_crop(station, crop_id)


@router.get("/{crop_id}")
def get_crop(station: ThisStation, crop_id: str) -> crop_schemas.WholeCrop:
    """Gives a crop's settings and, in `report`, its weight, figures and dates."""
    with station.store.read() as connection:
        return _whole(connection, found(crops.after_merges(connection, crop_id), "crop"))


@router.patch("/{crop_id}")
def change_crop(
    station: LiveStation, crop_id: str, wanted: crop_schemas.CropSettings
) -> crop_schemas.WholeCrop:
    """Changes the details of a crop that are sent, and leaves the others."""
    with changing(station) as connection:
        crop_edits.change(connection, find_crop(connection, crop_id), wanted.details())
    return get_crop(station, crop_id)


@router.delete("/{crop_id}", status_code=204)
def delete_crop(station: LiveStation, crop_id: str) -> None:
    """Hides a crop and its notes until it is restored. Measurements and weighings stay."""
    with changing(station) as connection:
        crop_edits.delete(connection, find_crop(connection, crop_id))


@router.post("/{crop_id}/restore")
def restore_crop(station: LiveStation, crop_id: str) -> crop_schemas.WholeCrop:
    """Brings a deleted crop back, with its notes."""
    with changing(station) as connection:
        crop_edits.restore(
            connection, found(crops.with_ids(connection, [crop_id]).get(crop_id), "crop")
        )
    return get_crop(station, crop_id)


@router.get("/{crop_id}/growth")
def get_growth(station: ThisStation, crop_id: str) -> Growth:
    """Gives a crop's growth curves and its forecast."""
    with station.store.read() as connection:
        crop = find_crop(connection, crop_id)
        return crop_growth(connection, crop, report_on(connection, crop))


@downloads.table(router, "/{crop_id}/growth")
def download_growth(station: ThisStation, crop_id: str) -> TableRows:
    """Downloads a crop's growth curves, a row a day.

    The middle 80% of the heads weigh from `light_g` to `heavy_g`.
    """
    curves = get_growth(station, crop_id).curves
    days: dict[date, dict[str, float | None]] = {}
    for trait, points in curves.items():
        for point in points:
            day = days.setdefault(point.at.astimezone(station.settings.zone).date(), {})
            day[trait] = point.value
            if trait == "fresh_weight_g":
                day |= {"light_g": point.low, "heavy_g": point.high}
    names = [*curves, "light_g", "heavy_g"]
    rows = ([day, *map(days[day].get, names)] for day in sorted(days))
    return [["date", *names], *rows]


@router.get("/{crop_id}/pictures")
def list_crop_pictures(
    station: ThisStation, crop_id: str, limit: Limit = 100, cursor: Cursor = None
) -> Listing[crop_schemas.DailyPicture]:
    """Lists a picture of the crop for each day, for a time-lapse."""
    with station.store.read() as connection:
        album = crop_album(connection, find_crop(connection, crop_id).id, station.settings.zone)
    address = "/api/v1/captures/{}/pictures/colour"
    return page_of(
        [crop_schemas.DailyPicture.of(picture, address) for picture in album], limit, cursor
    )


@router.get("/{crop_id}/notes")
def list_notes(
    station: ThisStation, crop_id: str, limit: Limit = 100, cursor: Cursor = None
) -> Listing[crop_schemas.Note]:
    """Lists a crop's notes, with the events that the station noticed."""
    with station.store.read() as connection:
        written = notes.of_crop(connection, find_crop(connection, crop_id).id)
    return page_of(list(map(crop_schemas.Note.model_validate, written)), limit, cursor)


@router.post("/{crop_id}/notes", status_code=201)
def add_note(station: ThisStation, crop_id: str, note: crop_schemas.NewNote) -> crop_schemas.Note:
    """Adds a note to a crop. Sending the same note for the same time again adds nothing."""
    at = zoned(note.at or utc_now(), station.settings.zone)
    with station.store.write() as connection:
        written = notes.of_crop(connection, find_crop(connection, crop_id).id)
        if len(written) >= MAX_NOTES:
            raise InputError(f"a crop can have {MAX_NOTES:,} notes at most; delete one first")
        same = next((each for each in written if (each.at, each.text) == (at, note.text)), None)
        return crop_schemas.Note.model_validate(
            same or notes.add(connection, crop_id, at, note.text)
        )


@router.delete("/{crop_id}/notes/{note_id}", status_code=204)
def delete_note(station: ThisStation, crop_id: str, note_id: str) -> None:
    """Deletes a note."""
    with station.store.write() as connection:
        if not notes.remove(connection, crop_id, note_id):
            raise HTTPException(404, "there is no such note")


def find_crop(connection: Connection, crop_id: str | None) -> Crop:
    crop = found(crops.get(connection, crop_id, even_deleted=True), "crop")
    if crop.deleted_at:
        raise HTTPException(404, "that crop has been deleted; bring it back first")
    return crop


def check_camera(station: Station, connection: Connection, name: str | None) -> None:
    if name not in (None, *station.cameras, *cameras.names(connection)):
        raise HTTPException(404, "there is no such camera")


def _whole(connection: Connection, crop: Crop) -> crop_schemas.WholeCrop:
    settings = crop_schemas.Crop.model_validate(crop).model_dump()
    overlaps = [other.id for other in crop_views.overlapping(connection, crop)]
    plan = crop_schemas.CropPlan.model_validate(planning.plans_for(connection, [crop])[0])
    report = report_on(connection, crop)
    doubt = crop_views.doubtful_capture(connection, crop)
    return crop_schemas.WholeCrop(
        **settings,
        overlaps=overlaps,
        report=report,
        plan=plan,
        doubtful_capture_id=doubt.id if doubt else None,
    )
