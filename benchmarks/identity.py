"""Follow real plants through their series, with the shipped model.

python -m benchmarks.identity ../shared/data
"""

import argparse
import csv
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path

from benchmarks.follower import Follower
from edge_app.camera.pictures import read_colour, read_depth, read_intrinsics
from edge_app.crop.identity import expected_centres_px
from edge_app.frame import Frame
from edge_app.vision.bundle import load_bundle
from edge_app.vision.measure import measure
from edge_app.vision.results import Bench, Prior

GEORGIA_MM_PER_PX = 1.14
# Few of Georgia's frames are dated; those that are lie about 18 hours a frame apart.
GEORGIA_STEP = timedelta(hours=18)
# About half the distance between the closest plants.
CORNELL_REACH_PX = 25
START = datetime(2023, 2, 1, tzinfo=timezone.utc)


def follow(series: Iterable[tuple[datetime, Frame]]) -> tuple[list[dict[str, complex]], Follower]:
    """Each frame's plants by identity, with their places."""
    bundle, follower, frames = load_bundle(threads=1), Follower(), []
    bench: Bench | None = None
    for at, frame in series:
        survey = measure(frame, bundle, Prior(bench, expected_centres_px(follower.known)))
        bench = survey.bench or bench
        ids = follower.see(survey.plants, at, (frame.width, frame.height))
        frames.append({i: complex(*p.centre_px) for i, p in zip(ids, survey.plants, strict=True)})
    return frames, follower


def georgia_frame(data: Path, number: int) -> Frame:
    path = next((data / "georgia-rafts").glob(f"tray*/rgb/{number:02}.jpg"))
    return Frame(read_colour(path), mm_per_px=GEORGIA_MM_PER_PX)


def _georgia(data: Path, numbers: Iterable[int]) -> tuple[list[dict[str, complex]], Follower]:
    return follow((START + n * GEORGIA_STEP, georgia_frame(data, n)) for n in numbers)


def thinned_tray(data: Path, numbers: Iterable[int]) -> dict[str, int]:
    """Plants stay in their holes, 165 px apart, so a survivor must still be nearest to its own."""
    frames, follower = _georgia(data, numbers)
    first, last = frames[0], frames[-1]
    kept = [n for n, at in last.items() if n == min(first, key=lambda f: abs(first[f] - at))]
    return {
        "first": len(first),
        "last": len(last),
        "kept": len(kept),
        "closed": len((first.keys() - last.keys()) & follower.closed.keys()),
        "started_later": len(set().union(*frames) - first.keys()),
    }


def carried_over(data: Path) -> int:
    """How many identities pass from frame 35 to frame 36, which shows another raft."""
    frames, _ = _georgia(data, (33, 34, 35, 36))
    return len(set().union(*frames[:-1]) & frames[-1].keys())


def cornell(data: Path) -> dict[str, int]:
    """How many of the 40 labelled plants are found on all three dates, and keep one identity."""
    folder = data / "cornell-raft"
    lens = read_intrinsics(folder / "intrinsics.json")
    colours, depths = (sorted((folder / kind).iterdir()) for kind in ("rgb", "depth"))
    frames, _ = follow(
        (
            datetime.strptime(f"{colour.stem}Z", "image_%Y-%m-%d_%H_%M_%S%z"),
            Frame(read_colour(colour), read_depth(depth), lens),
        )
        for colour, depth in zip(colours, depths, strict=True)
    )
    with (folder / "plant_centres.csv").open() as file:
        places = [complex(int(row["x_px"]), int(row["y_px"])) for row in csv.DictReader(file)]
    histories = [[_plant_at(place, frame, places) for frame in frames] for place in places]
    found = [set(names) for names in histories if None not in names]
    return {"found": len(found), "kept": sum(len(names) == 1 for names in found)}


def _plant_at(place: complex, frame: dict[str, complex], places: list[complex]) -> str | None:
    """The nearest plant, if it is not nearer still to another of the places."""
    name = min(frame, key=lambda each: abs(frame[each] - place))
    own = min(places, key=lambda other: abs(frame[name] - other)) == place
    return name if own and abs(frame[name] - place) < CORNELL_REACH_PX else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    print("Cornell, of 40:", cornell(data))
    print("Georgia tray 1:", thinned_tray(data, range(33)))
    print("Georgia tray 2:", thinned_tray(data, range(36, 55)))
    print(f"Georgia 35 to 36: {carried_over(data)} carry over")


if __name__ == "__main__":
    main()
