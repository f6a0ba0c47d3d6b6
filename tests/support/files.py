"""Frames as the files that users bring."""

import json
from dataclasses import asdict

from PIL import Image

from tests.support.toys import LENS, toy_frame


def save_picture(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def save_lens(path, lens=LENS):
    path.write_text(json.dumps(asdict(lens)))
    return path


def save_pairs(folder, *names):
    """An rgb/ and depth/ folder with its intrinsics."""
    for name in names:
        frame = toy_frame()
        save_picture(folder / "rgb" / f"image_{name}.png", frame.colour)
        save_picture(folder / "depth" / f"depthimg_{name}.png", frame.depth)
    save_lens(folder / "intrinsics.json")
    return folder
