"""The dashboard's pages. They only read; their forms write through the REST API."""

from edge_app.web.pages import (
    captures,
    climate,
    crops,
    overview,
    places,
    plants,
    scouting,
    station,
    supply,
    trials,
)

routers = [
    overview.router,
    crops.router,
    plants.router,
    captures.router,
    station.router,
    supply.router,
    places.router,
    climate.router,
    scouting.router,
    trials.router,
]
