"""The geometry, on outlines whose answers are known. No network runs here."""

from dataclasses import replace

import numpy as np
import pytest

from edge_app.sections.results import Flag, ScaleSource
from edge_app.sections.vision import geometry
from edge_app.sections.vision.colour import mean_rgb, to_lab
from edge_app.sections.vision.longitudinal import measure_longitudinal
from edge_app.sections.vision.patch import Patch
from edge_app.sections.vision.scale import Face, locate_face
from edge_app.sections.vision.tissue import read_looks
from edge_app.sections.vision.transverse import measure_transverse, mesocarp_rays

FIFTH_MM = Face(ScaleSource.STATED, stated_mm_per_px=0.2)
WALL, GEL = (180, 60, 50), (90, 20, 10)


def arc(radius, first_deg=0, last_deg=360, centre=(200, 200)):
    angles = np.radians(np.linspace(first_deg, last_deg, 200))
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def sector(middle_deg, half_deg=40, inner=60, outer=120):
    ends = middle_deg - half_deg, middle_deg + half_deg
    return np.vstack([arc(outer, *ends), arc(inner, *ends)[::-1]])


def test_a_transverse_section_gives_its_traits_and_no_others():
    locules = [sector(180), sector(60), sector(-60)]
    colour = np.where(geometry.fill(locules, (400, 400))[..., None], GEL, WALL).astype(np.uint8)
    traits = measure_transverse(colour, arc(150), locules, FIFTH_MM)
    assert traits.transverse_diameter_mm == pytest.approx(60, abs=0.02)
    assert traits.mesocarp_thickness_mm == pytest.approx(6, abs=0.02)
    assert traits.locule_count == 3
    assert traits.locule_area_mm2 == pytest.approx(np.pi * (24**2 - 12**2) * 240 / 360, abs=1)
    assert traits.mesocarp_rgb == WALL
    assert traits.locule_rgb == pytest.approx(GEL, abs=2)
    clockwise = [geometry.centroid(np.array(locule.outline_px)) for locule in traits.locules]
    assert np.array(clockwise) == pytest.approx(
        np.array([*map(geometry.centroid, locules[::-1])]), abs=1
    )
    assert (
        traits.longitudinal_diameter_mm is traits.shape_index is traits.stem_scar_width_mm is None
    )


def test_three_rays_leave_each_outer_locule_12_degrees_apart():
    inner = sector(180, inner=20, outer=50)
    rays = mesocarp_rays(arc(150), [sector(30), inner])
    bearings = [np.degrees(np.arctan2(*(ray[1] - 200)[::-1])) for ray in rays]
    assert bearings == pytest.approx([18, 30, 42], abs=0.1)


@pytest.mark.parametrize("turn_deg", [0, 40, 90, 200])
def test_a_longitudinal_section_is_measured_along_its_own_axis(turn_deg):
    def turned(points, degrees=turn_deg):
        spun = np.array(points) @ (1, 1j) * np.exp(1j * np.radians(degrees))
        return np.stack([spun.real, spun.imag], axis=-1)

    rim = turned(arc(1, centre=(0, 0)) * (150, 110)) + 200
    scar = turned([(-25, -110), (25, -110), (0, -80)]) + 200
    traits = measure_longitudinal(rim, scar, turned((0, -1), turn_deg + 10), FIFTH_MM)
    assert traits.transverse_diameter_mm == pytest.approx(60, abs=0.1)
    assert traits.longitudinal_diameter_mm == pytest.approx(44, abs=0.1)
    assert traits.shape_index == pytest.approx(44 / 60, abs=0.003)
    assert (traits.stem_scar_width_mm, traits.stem_scar_depth_mm) == pytest.approx((10, 6), abs=0.1)
    assert traits.locule_count is traits.mesocarp_rgb is None


def test_colour_leaves_out_glints_and_lab_matches_the_standard():
    assert mean_rgb(np.array([GEL] * 9 + [(250, 250, 250)], np.uint8)) == GEL
    assert to_lab((255, 0, 0)) == pytest.approx((53.2, 80.1, 67.2), abs=0.1)


@pytest.mark.parametrize(
    ("depth_mm", "flag"),
    [
        (lambda x: 0 * x, Flag.NO_DEPTH),
        (lambda x: np.random.default_rng(0).normal(380, 15, x.shape), Flag.DEPTH_TOO_NOISY),
        (lambda x: 380 + 0.5 * (x - 640), Flag.TOO_TILTED),
    ],
)
def test_bad_depth_gives_no_size_and_says_why(pair, depth_mm, flag):
    frame = replace(pair, depth=depth_mm(np.indices(pair.depth.shape)[1]).astype(np.uint16))
    face = locate_face(frame, arc(70, centre=(640, 360)))
    assert (face.in_mm(1), face.flags) == (None, (flag,))


def test_a_stated_scale_stands_in_for_missing_depth(pair):
    frame = replace(pair, depth=np.zeros_like(pair.depth), mm_per_px=0.4)
    face = locate_face(frame, rim := arc(70, centre=(640, 360)))
    assert face.source is ScaleSource.STATED
    assert geometry.radius(face.flatten(rim)) == pytest.approx(28, abs=0.01)


def test_glare_and_holes_in_the_depth_do_not_move_the_face(pair):
    depth = np.full_like(pair.depth, 380)
    depth[310:340], depth[360:380] = 420, 0
    face = locate_face(replace(pair, depth=depth), arc(70, centre=(640, 360)))
    assert (face.camera_depth_mm, face.tilt_deg) == (380, 0)


@pytest.mark.parametrize(
    ("height_mm", "is_domed"), [(0, False), (3, False), (20, True), (29, True)]
)
def test_depth_tells_a_dome_from_a_face(pair, height_mm, is_domed):
    rows, columns = np.indices(pair.depth.shape)
    rise = np.sqrt(np.maximum(1 - (np.hypot(columns - 640, rows - 360) / 70) ** 2, 0))
    noise_mm = np.random.default_rng(0).normal(0, 1.5, rise.shape)
    depth = (380 + 0.08 * (columns - 640) - height_mm * rise + noise_mm).astype(np.uint16)
    face = locate_face(replace(pair, depth=depth), arc(70, centre=(640, 360)))
    assert face.is_domed == is_domed


def test_a_count_that_differs_between_looks_is_in_doubt():
    patch, rim = Patch((199.5, 199.5), 400, 400), arc(180)

    def look(*middles_deg):
        gel = geometry.fill(map(sector, middles_deg), (400, 400))
        return np.stack([16.0 * gel - 8, *np.full((3, 400, 400), -8.0)])

    three, two = look(0, 120, 240), look(0, 120)
    agreed, differing = (read_looks([three] * 3 + [last], patch, rim) for last in (three, two))
    assert (len(agreed.locules), len(differing.locules)) == (3, 3)
    assert (agreed.doubts, differing.doubts) == (set(), {Flag.COUNT_UNSURE})
