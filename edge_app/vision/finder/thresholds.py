"""Every number that decides what counts as a plant. A bundle holds them, and its name covers them.

Radii are those of a disc of the plant's area, as the finder estimates it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    # A leaf's outline lies where the logit crosses this.
    leaf_logit: float
    # A centre is a peak that scores at least so much, and lies so far from every better one.
    centre_score: float
    centre_gap_radii: float
    # Within a leaf's reach of a plant, a peak with under this share of its score is that leaf.
    leaf_reach_radii: float
    leaf_score_share: float
    # A heart at the picture's edge is half hidden, and scores less.
    edge_score: float
    # Where leaves hide this much of the ground, they must be some plant's, however faint its heart.
    closed_cover: float
    faint_score: float
    # A pixel joins the centre that it points at, if it misses by no more than this.
    vote_miss_radii: float
    # A young plant's longest leaf ends about this far out.
    plant_reach_radii: float
    # A loose piece with less than this share of a plant's largest is left out.
    speck_share: float
    # A plant has at least so many pixels, and this share of the area that its radius promises.
    least_area_px: int
    least_area_share: float

    # Beyond the largest radius the picture is shrunk, for plants of the best one.
    largest_radius_px: float
    best_radius_px: float
    # A closed canopy of smaller heads is enlarged to this radius, within the most zoom.
    closed_radius_px: float
    most_zoom: float
    # Below this confidence there is a second opinion, at another zoom for plants this large.
    sure_confidence: float
    second_zoom: float
    grown_radius_px: float

    # A known plant needs less area. A new one among them needs more, or each leaf that reaches
    # into the picture would start a history.
    known_area_share: float
    newcomer_area_share: float
    # A known plant's hidden heart lies this near to its place, and gets the leaves within reach.
    hidden_heart_radii: float
    hidden_reach_radii: float

    # A frame is unreadable when leaves cover this much of it, and their mean score is too low.
    least_judged_cover: float
    least_confidence: float
    # Blurred leaves pass for small heads. Below this sharpness, a frame needs this confidence.
    blurred_sharpness: float
    blurred_least_confidence: float
