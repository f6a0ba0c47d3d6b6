"""The dashboard's pages. They only read; their forms write through the REST API."""

from fastapi import APIRouter

from edge_app.web.pages import captures, crops, overview, plants, station

router = APIRouter()
for _page in (overview, crops, plants, captures, station):
    router.include_router(_page.router)
