"""An endless, repeatable supply of labelled scenes for the finder."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from edge_app.camera.simulated.sensor import smooth_noise
from edge_app.vision.depth import complete_depth
from edge_app.vision.finder import finder_inputs
from export.data.rafts import Raft
from export.data.wageningen import WeighedPlant
from export.scenes.cutouts import (
    raft_cutouts,
    simulated_cutout,
)
from export.scenes.exposure import crinkle, harshly_lit, photograph, sense_depth, thin
from export.scenes.layouts import (
    any_of,
    hidden_bench_scene,
    like_one,
    of_like_size,
    pasted_scene,
    raft_scene,
    simulated_scene,
    tray_scene,
    typical_radius_px,
)

SIMULATED_CUTOUTS = 240


class FinderScenes:
    """Scenes of rafts and simulated plants, and scenes of given weighed plants."""

    def __init__(self, rafts: Sequence[Raft], simulated_count: int = SIMULATED_CUTOUTS) -> None:
        self._rafts = rafts
        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            self._stands = list(pool.map(lambda raft: list(raft_cutouts(raft)), rafts))
            self._simulated = list(pool.map(simulated_cutout, range(simulated_count)))

    def draw(
        self, rng: np.random.Generator, weighed: Sequence[WeighedPlant] = (), level: float = 1.0
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The finder's inputs and the true labels. With `weighed`, its plants are the subject."""
        kind = rng.random()
        if weighed and kind < 0.6:
            return tray_scene(any_of(weighed, rng), rng)
        if weighed:
            scene = pasted_scene(of_like_size(weighed, rng), rng, repaint=rng.random() < 0.15)
        elif kind < 0.25 and self._rafts:
            scene = raft_scene(any_of(self._rafts, rng), rng)
        elif kind < 0.32:
            scene = simulated_scene(rng)
        elif kind < 0.47 or not self._rafts:
            scene = pasted_scene(like_one(self._simulated, rng), rng, rng.random() < 0.6)
        else:
            stand = any_of(self._stands, rng)
            scene = pasted_scene(stand, rng, repaint=rng.random() < 0.7)
        if not weighed and rng.random() < 0.14:
            thin(scene, rng)
        depth = complete_depth(sense_depth(scene, rng)) if rng.random() < 0.65 else None
        return finder_inputs(photograph(scene.colour, rng), depth, level), scene.labels

    def draw_hard(
        self, rng: np.random.Generator, weighed: Sequence[WeighedPlant] = ()
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """As `draw`, with more closed canopy, seedlings on plugs, harsh light and useless depth."""
        kind, level = rng.random(), math.exp(rng.normal(0, rng.choice([0.05, 0.2])))
        if weighed:
            # Young plants sprawl, and are the ones that get split.
            lightest = min((any_of(weighed, rng) for _ in range(3)), key=lambda p: p.traits[0])
            return tray_scene(lightest, rng) if kind < 0.25 else self.draw(rng, weighed, level)
        if kind < 0.36:
            return self.draw(rng, (), level)
        if kind < 0.64 and self._rafts:
            drawn = (any_of(self._rafts, rng) for _ in range(3))
            scene = raft_scene(min(drawn, key=lambda raft: np.count_nonzero(raft.labels)), rng)
        else:
            stands = [any_of(self._stands, rng) for _ in range(3) if self._stands]
            stand = max(stands, key=typical_radius_px, default=None)
            if stand is None or rng.random() < 0.3:
                stand = like_one(self._simulated, rng)
            scene = pasted_scene(stand, rng, repaint=rng.random() < 0.8, closed=True)
            crinkle(scene, rng)
            scene.colour = harshly_lit(scene.colour, rng)
        if rng.random() < 0.6:
            waves_m = smooth_noise(rng, scene.labels.shape, rng.uniform(10, 60)) * rng.uniform(
                0, 0.04
            )
            scene.height_m = scene.height_m * rng.random() ** 2 + waves_m
        depth = complete_depth(sense_depth(scene, rng)) if rng.random() < 0.65 else None
        return finder_inputs(photograph(scene.colour, rng), depth, level), scene.labels

    def draw_extreme(
        self, rng: np.random.Generator, weighed: Sequence[WeighedPlant] = ()
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """As `draw_hard`, with benches that are mostly bare, and others wholly hidden.

        FRM and SEF pool over the whole picture, so the finder must meet both.
        """
        kind = rng.random()
        if weighed or kind < 0.5:
            return self.draw_hard(rng, weighed)
        if kind < 0.66:
            scene = hidden_bench_scene(rng)
        else:
            real = self._stands and rng.random() < 0.7
            stand = any_of(self._stands, rng) if real else like_one(self._simulated, rng)
            closed = typical_radius_px(stand) > 35 and rng.random() < 0.7
            scene = pasted_scene(stand, rng, rng.random() < 0.6, closed, in_a_block=True)
            if rng.random() < 0.5:
                crinkle(scene, rng)
                scene.colour = harshly_lit(scene.colour, rng)
        if kind > 0.8:
            scene.height_m *= rng.random()
        depth = complete_depth(sense_depth(scene, rng)) if rng.random() < 0.7 else None
        level = math.exp(rng.normal(0, 0.08))
        return finder_inputs(photograph(scene.colour, rng), depth, level), scene.labels
