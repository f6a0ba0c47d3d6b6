"""Which routes the service has. `create_app` puts each group behind its guard."""

from fastapi import APIRouter

from edge_app.settings import Settings
from edge_app.web import pages
from edge_app.web.api import (
    aiming,
    alerts,
    amending,
    captures,
    crops,
    harvests,
    histories,
    measurements,
    notifications,
    plants,
    safekeeping,
    sections,
    station,
    summaries,
    tokens,
    weighings,
)
from edge_app.web.pages import sections as section_pages


def api_routers(settings: Settings) -> list[APIRouter]:
    """Mounted under /api/v1. They need a token or a session, and full access to write."""
    return [
        crops.router,
        harvests.router,
        alerts.router,
        notifications.router,
        weighings.router,
        captures.router,
        amending.router,
        plants.router,
        histories.router,
        measurements.router,
        summaries.router,
        station.router,
        aiming.router,
        tokens.router,
        safekeeping.router,
        *([sections.router] if settings.sections_enabled else []),
    ]


def page_routers(settings: Settings) -> list[APIRouter]:
    """Mounted at the root, behind the sign-in."""
    return [*pages.routers, *([section_pages.router] if settings.sections_enabled else [])]
