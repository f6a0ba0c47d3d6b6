"""Excluding a capture or a whole import, taking it back in, and deleting it."""

from typing import Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from edge_app.station.capturing import capture_edits
from edge_app.station.station import Station
from edge_app.store import captures, imports
from edge_app.web.api.crop_schemas import Body, page_of
from edge_app.web.api.paging import Cursor, Limit, Listing
from edge_app.web.context import ThisStation

router = APIRouter(tags=["captures"], responses={409: {"description": "A capture is running."}})


class Exclusion(Body):
    reason: str = Field(min_length=1, max_length=capture_edits.MAX_REASON_LENGTH)


class EditedCaptures(BaseModel):
    captures: int = Field(description="How many it changed.")


@router.get("/imports")
def list_imports(
    station: ThisStation, limit: Limit = 100, cursor: Cursor = None
) -> Listing[imports.Import]:
    """Each run of `rosette ingest` that stored anything, the last first."""
    with station.store.read() as connection:
        return page_of(imports.every(connection), limit, cursor)


def _add_routes(noun: Literal["capture", "import"]) -> None:
    def checked(station: Station, identifier: str) -> str:
        with station.store.read() as connection:
            found = captures.named(connection, identifier)
        if not found or (found[0].id == identifier) != (noun == "capture"):
            raise HTTPException(404, f"there is no such {noun}")
        return identifier

    @router.post(f"/{noun}s/{{identifier}}/exclude", name=f"exclude_{noun}")
    def exclude(station: ThisStation, identifier: str, exclusion: Exclusion) -> EditedCaptures:
        """Its measurements are withdrawn, in `/changes` too. Its `failure` becomes `excluded`."""
        changed = capture_edits.exclude(station, checked(station, identifier), exclusion.reason)
        return EditedCaptures(captures=len(changed))

    @router.post(f"/{noun}s/{{identifier}}/include", name=f"include_{noun}")
    def include(station: ThisStation, identifier: str) -> EditedCaptures:
        """Its measurements come back under their identifiers."""
        return EditedCaptures(
            captures=len(capture_edits.include(station, checked(station, identifier)))
        )

    @router.delete(f"/{noun}s/{{identifier}}", status_code=204, name=f"delete_{noun}")
    def delete(station: ThisStation, identifier: str) -> None:
        """For good, with its pictures. `/changes` withdraws its measurements."""
        capture_edits.delete(station, [checked(station, identifier)])


_add_routes("capture")
_add_routes("import")
