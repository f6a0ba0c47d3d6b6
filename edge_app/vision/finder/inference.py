"""Find the plants in a view, at the scale that suits them."""

from dataclasses import dataclass

import numpy as np

from edge_app.vision.finder.inputs import STRIDE_PX, Places
from edge_app.vision.finder.instances import InstanceMasks, separate_plants
from edge_app.vision.finder.known_centres import deep_in_leaves, with_known_centres
from edge_app.vision.finder.looks import FinderNetwork, Look, look
from edge_app.vision.finder.thresholds import Thresholds
from edge_app.vision.geometry.working_view import WorkingView


@dataclass(frozen=True, eq=False)
class Finder:
    network: FinderNetwork
    thresholds: Thresholds


def find_plants(view: WorkingView, finder: Finder, known_centres_px: Places) -> InstanceMasks:
    """Finds each plant's mask.

    The network runs once, unless the heads are too large to take in, or hard to tell apart.
    """
    limits, all_logits = finder.thresholds, []

    def look_at(zoom: float, places_px: Places = (), mirrored: bool = False) -> Look:
        """Give this look's centres, with the mean outline of all looks so far."""
        logits, centre_maps = look(view, finder.network, places_px, zoom, mirrored)
        all_logits.append(logits - np.float32(limits.leaf_logit))
        return Look(sum(all_logits[1:], all_logits[0]) / len(all_logits), centre_maps)

    seen = look_at(1)
    masks = separate_plants(*seen, limits, known_centres_px)
    radius_px = _usual_radius_px(seen)
    if (zoom := _zoom_for(radius_px, masks, limits)) != 1:
        seen = look_at(zoom)
        masks = separate_plants(*seen, limits, known_centres_px)
        radius_px = _usual_radius_px(seen)
    places_px = deep_in_leaves(known_centres_px, seen.logits, limits.grown_radius_px)
    if not places_px and (masks.confidence >= limits.sure_confidence or not masks.cover):
        return masks

    if places_px:
        seen = look_at(zoom, places_px)
    # A picture errs differently in a mirror and at another size, and the errors average out.
    if zoom * radius_px > limits.grown_radius_px:
        zoom = min(zoom * limits.second_zoom, limits.best_radius_px / radius_px)
    logits, centre_maps = look_at(zoom, places_px, mirrored=True)
    centre_maps = (seen.centre_maps + centre_maps) / 2
    centre_maps = with_known_centres(centre_maps, places_px, radius_px, limits)
    return separate_plants(logits, centre_maps, limits, known_centres_px)


def _zoom_for(radius_px: float, masks: InstanceMasks, limits: Thresholds) -> float:
    """Shrink large heads, and enlarge the small ones of a closed canopy."""
    if radius_px > limits.largest_radius_px:
        return limits.best_radius_px / radius_px
    if 0 < radius_px < limits.closed_radius_px and masks.cover > limits.closed_cover:
        return min(limits.closed_radius_px / radius_px, limits.most_zoom)
    return 1


def _usual_radius_px(seen: Look) -> float:
    radii_px = seen.centre_maps[3][seen.logits[::STRIDE_PX, ::STRIDE_PX] > 0]
    return float(np.median(radii_px)) if len(radii_px) else 0.0
