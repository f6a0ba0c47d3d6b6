"""The dashboard's pages. They only read; their forms write through the REST API."""

from edge_app.web.pages import captures, crops, overview, plants, station

routers = [overview.router, crops.router, plants.router, captures.router, station.router]
