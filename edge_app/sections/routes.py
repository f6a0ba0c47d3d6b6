"""What the tomato bench adds to the service."""

from pathlib import Path

from edge_app.sections.web import api, pages
from edge_app.web.routers import PluginRoutes

ROUTES = PluginRoutes(
    name="sections",
    title="Sections",
    icon_path="M12 3a9 9 0 1 0 .01 0zM12 12V6M12 12l5 3M12 12l-5 3",
    is_enabled=lambda settings: settings.sections_enabled,
    api=api.router,
    pages=pages.router,
    folder=Path(__file__).parent / "web",
)
