"""What a route can ask for by annotating a parameter."""

from typing import Annotated

from fastapi import Depends, Request

from edge_app.station.station import Station


async def _station(request: Request) -> Station:
    return request.app.state.station


async def _scheduler_alive(request: Request) -> bool:
    scheduler = request.app.state.scheduler
    return scheduler is None or scheduler.alive


ThisStation = Annotated[Station, Depends(_station)]
SchedulerAlive = Annotated[bool, Depends(_scheduler_alive)]
