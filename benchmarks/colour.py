"""The colour traits of Cornell's red and green heads, and what another light does to them.

Its last two days differ in their real light. Other lights are made from the first of them, by
scaling the linear red, green and blue.

python -m benchmarks.colour DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.commands import measured
from benchmarks.field_frames import cornell_known
from edge_app.records.frame_result import COLOUR_TRAITS

LIGHTS = {
    "as taken": (1, 1, 1),
    "half as bright": (0.5, 0.5, 0.5),
    "warm": (1.2, 1, 0.7),
    "pink": (1.3, 0.8, 1.2),
}
_GREEN_FROM_PX = 330


def relit(picture: Path, gains: tuple[float, float, float]) -> Image.Image:
    pixels = np.asarray(Image.open(picture).convert("RGB")) * np.power(gains, 1 / 2.2)
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))


def colours(data: Path, picture: Path, gains: tuple[float, float, float]) -> dict[str, np.ndarray]:
    """A row of COLOUR_TRAITS for each green and each red head."""
    with tempfile.TemporaryDirectory() as folder:
        relit(picture, gains).save(path := Path(folder) / "relit.png")
        (plants,) = measured(path).values()
    heads: dict[str, list[list[float]]] = {"green": [], "red": []}
    for plant in cornell_known(data, plants)[0].values():
        kind = "green" if plant["centre_px"][0] > _GREEN_FROM_PX else "red"
        heads[kind].append([plant[name] for name in COLOUR_TRAITS])
    return {kind: np.array(rows, float) for kind, rows in heads.items()}


def main(data: Path) -> None:
    print(*COLOUR_TRAITS)
    _, second, last = sorted((data / "cornell-raft/rgb").iterdir())
    cases = {light: (second, gains) for light, gains in LIGHTS.items()}
    for light, case in (cases | {"six days later": (last, LIGHTS["as taken"])}).items():
        for kind, rows in colours(data, *case).items():
            print(f"{light}, {len(rows)} {kind} heads:", *np.median(rows, axis=0).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
