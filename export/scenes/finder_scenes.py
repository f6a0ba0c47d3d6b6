"""An endless, repeatable supply of labelled scenes for the finder."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic

import numpy as np

from edge_app.vision.finder.inputs import finder_inputs
from export.data.photographs import Photograph
from export.data.wageningen import WeighedPlant
from export.scenes import layouts
from export.scenes.clutter import hang_cable
from export.scenes.cutouts import Cutout, photograph_cutouts, simulated_cutout, weighed_cutout
from export.scenes.decoys import decoy
from export.scenes.exposure import photograph, sense_depth, thin
from export.scenes.grounds import bare_ground, ground
from export.scenes.painted_heads import painted_stand
from export.scenes.scene import Item, Scene, any_of, log_uniform
from export.training.parallel import mapped_in_parallel

# How many painted varieties, decoys and simulated plants are made up for a full run.
MADE_UP = 600

Example = tuple[dict[str, np.ndarray], Scene]


class _BySite(Generic[Item]):
    """Draws so that a site with many pictures does not drown one with a few."""

    def __init__(
        self, sites: Sequence[str], items: Sequence[Item | None], evenness: float = 0.5
    ) -> None:
        kept = [(s, item) for s, item in zip(sites, items, strict=True) if _is_something(item)]
        counts = Counter(site for site, _ in kept)
        self._items = [item for _, item in kept]
        self._weights = np.array([counts[site] ** -evenness for site, _ in kept])

    def draw(self, rng: np.random.Generator) -> Item | None:
        if not self._items:
            return None
        return self._items[rng.choice(len(self._items), p=self._weights / self._weights.sum())]


def _is_something(item: object) -> bool:
    return item is not None and not (isinstance(item, list) and not item)


def made_up_count(effort: float) -> int:
    return min(round(10 * effort * MADE_UP) + 3, MADE_UP)


class FinderScenes:
    """Real pictures, their plants pasted onto other ground, and the simulated bench."""

    def __init__(self, photographs: Sequence[Photograph], made_up: int) -> None:
        sites = [each.site for each in photographs]
        stands = mapped_in_parallel(photograph_cutouts, photographs)
        self._grounds = _BySite(sites, mapped_in_parallel(bare_ground, photographs))
        self._simulated = mapped_in_parallel(simulated_cutout, range(1000, 1001 + made_up // 3))
        self._painted = mapped_in_parallel(painted_stand, range(made_up))
        self._things = mapped_in_parallel(decoy, range(made_up))
        heads = [[cutout for cutout in stand if cutout.is_head] for stand in stands]
        self._photographs = _BySite(sites, photographs, evenness=0.3)
        self._stands, self._heads = _BySite(sites, stands), _BySite(sites, heads)

    def draw(
        self,
        rng: np.random.Generator,
        weighed: Sequence[WeighedPlant] = (),
        real_share: float = 0.3,
    ) -> Example:
        """Draws a scene and the finder's inputs for it.

        With `weighed`, its plants are the subject. Otherwise `real_share` of scenes are real.
        """
        depth_m = None
        if weighed and rng.random() < 0.65:
            # Young plants sprawl, and are the ones that get split.
            drawn = (any_of(weighed, rng) for _ in range(rng.integers(1, 4)))
            plant = min(drawn, key=lambda plant: plant.traits[0])
            scene, depth_m = layouts.tray_scene(plant, self._ground(rng), rng)
        elif not weighed and rng.random() < 0.04:
            scene, depth_m = layouts.sparse_cloud_scene(
                any_of(self._stand(self._stands, 20, rng), rng), rng
            )
        else:
            scene = (
                self._weighed_crop(weighed, rng) if weighed else self._any_scene(real_share, rng)
            )
            if rng.random() < (0.85 if weighed else 0.4):
                depth_m = sense_depth(scene, rng)
        known_px = layouts.remembered_places_px(scene, rng) if rng.random() < 0.25 else []
        level = math.exp(rng.normal(0, rng.choice([0.03, 0.15])))
        return finder_inputs(photograph(scene.colour, rng), depth_m, known_px, level), scene

    def draw_for_tuning(
        self, rng: np.random.Generator, weighed: Sequence[WeighedPlant] = ()
    ) -> Example:
        """Draws mostly real pictures, whose outlines are truer than pasted ones."""
        return self.draw(rng, weighed, real_share=0.55)

    def _any_scene(self, real_share: float, rng: np.random.Generator) -> Scene:
        kinds: dict[Callable[[np.random.Generator], Scene], float] = {
            self._open_crop: 0.31,
            self._closed_crop: 0.5,
            layouts.simulated_scene: 0.075,
            self._empty: 0.09,
            self._unreadable: 0.025,
        }
        made_up = list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))]
        scene = self._real(rng) if rng.random() < real_share else made_up(rng)
        if rng.random() < 0.02 and np.mean(scene.labels > 0) < 0.6:
            thin(scene, rng)
        return scene

    def _real(self, rng: np.random.Generator) -> Scene:
        if (real := self._photographs.draw(rng)) is None:
            return layouts.simulated_scene(rng)
        # As often as not, at the size that the whole picture would be measured at.
        as_measured_px = real.typical_radius_px * min(640 / max(real.labels.shape), 1)
        radius_px = as_measured_px * log_uniform(rng, 0.7, 1.3)
        return layouts.photograph_scene(
            real, any_of((radius_px, layouts.any_radius_px(rng)), rng), rng
        )

    def _open_crop(self, rng: np.random.Generator) -> Scene:
        radius_px = layouts.any_radius_px(rng)
        stand = self._stand(self._stands, radius_px, rng)
        radius_px = min(radius_px, 2.2 * stand[0].radius_px)
        return layouts.pasted_scene(
            stand, self._ground(rng), radius_px, False, rng.random() < 0.4, rng, self._decoys(rng)
        )

    def _closed_crop(self, rng: np.random.Generator) -> Scene:
        least_px, most_px = any_of(((9, 22), *[(20, 85)] * 4, (40, 150)), rng)
        radius_px = log_uniform(rng, least_px, most_px)
        stands = self._heads if rng.random() < 0.9 else self._stands
        stand = self._stand(stands, radius_px, rng, painted_share=0.35)
        scene = layouts.pasted_scene(
            stand, self._ground(rng), radius_px, True, rng.random() < 0.3, rng
        )
        if rng.random() < 0.2 and radius_px > 20:
            layouts.fill_gaps(scene, layouts.litter_scene(stand, None, radius_px, rng), rng)
        for _ in range(rng.binomial(3, 0.15) if radius_px > 20 else 0):
            hang_cable(scene, radius_px, rng)
        return layouts.slanted(scene, rng) if rng.random() < 0.5 else scene

    def _weighed_crop(self, plants: Sequence[WeighedPlant], rng: np.random.Generator) -> Scene:
        weight_g = any_of(plants, rng).traits[0]
        alike = sorted(plants, key=lambda plant: abs(np.log(plant.traits[0] / weight_g)))
        stand = [weighed_cutout(plant) for plant in alike[:3]]
        radius_px = stand[0].radius_px * log_uniform(rng, 0.5, 1)
        return layouts.pasted_scene(stand, self._ground(rng), radius_px, radius_px > 22, False, rng)

    def _empty(self, rng: np.random.Generator) -> Scene:
        if rng.random() < 0.35:
            return ground(self._ground(rng), log_uniform(rng, 0.001, 0.005), rng)
        radius_px, decoys = log_uniform(rng, 6, 60), self._decoys(rng, 0.7)
        return layouts.pasted_scene((), self._ground(rng), radius_px, False, False, rng, decoys)

    def _unreadable(self, rng: np.random.Generator) -> Scene:
        radius_px = log_uniform(rng, 8, 60)
        stand = self._stand(self._heads, radius_px, rng)
        if rng.random() < 0.5:
            return layouts.litter_scene(stand, self._ground(rng), log_uniform(rng, 25, 110), rng)
        closed = radius_px > 20 and rng.random() < 0.5
        scene = layouts.pasted_scene(stand, self._ground(rng), radius_px, closed, False, rng)
        return layouts.blurred(scene, radius_px, rng)

    def _stand(
        self,
        stands: _BySite[list[Cutout]],
        radius_px: float,
        rng: np.random.Generator,
        painted_share: float = 0.1,
    ) -> list[Cutout]:
        """Draw plants that belong together, if possible with enough detail for that radius."""
        if rng.random() < painted_share:
            return any_of(self._painted, rng)
        real = rng.random() < 0.88
        for _ in range(6):
            stand = (stands.draw(rng) if real else None) or [any_of(self._simulated, rng)]
            if 1.5 * stand[0].radius_px > radius_px:
                break
        return stand

    def _decoys(self, rng: np.random.Generator, share: float = 0.25) -> list[Cutout]:
        return [any_of(self._things, rng) for _ in range(rng.binomial(2, share))]

    def _ground(self, rng: np.random.Generator) -> np.ndarray | None:
        return self._grounds.draw(rng) if rng.random() < 0.55 else None
