"""From a frame to its plants, for the station, the command line and evaluation alike."""

from edge_app.frame import Frame
from edge_app.vision.bundle import Bundle
from edge_app.vision.credibility import require_light, require_possible_sizes
from edge_app.vision.edge import measure_with_edge
from edge_app.vision.paper import measure_with_paper
from edge_app.vision.results import Prior, Survey

_NOTHING_KNOWN = Prior()
_PRESETS = {"edge": measure_with_edge, "paper": measure_with_paper}


def measure(frame: Frame, bundle: Bundle, prior: Prior = _NOTHING_KNOWN) -> Survey:
    """A pure function of its arguments. Raises UnreadableFrameError or DepthUnitError."""
    require_light(frame.colour)
    survey = _PRESETS[bundle.preset](frame, bundle, prior)
    require_possible_sizes(survey)
    return survey
