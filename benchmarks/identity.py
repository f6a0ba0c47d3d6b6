"""Follow real plants through their series, with `rosette ingest` and the REST API.

python -m benchmarks.identity DATA
"""

import sys
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import Station, served
from benchmarks.field_frames import cornell_known, cornell_options, green_halves

GEORGIA_MM_PER_PX = 1.14
# Few of Georgia's frames are dated; those that are lie about 18 hours a frame apart.
GEORGIA_STEP = timedelta(hours=18)
START = datetime.fromisoformat("2023-02-01")


def ingest_georgia(station: Station, data: Path, numbers: range | tuple[int, ...]) -> None:
    with TemporaryDirectory() as folder:
        for number in numbers:
            path = next((data / "georgia-rafts").glob(f"tray*/rgb/{number:02}.jpg"))
            name = f"{START + number * GEORGIA_STEP:%Y-%m-%d_%H_%M_%S}.jpg"
            Path(folder, name).symlink_to(path.resolve())
        station.ingest(Path(folder), "--mm-per-px", GEORGIA_MM_PER_PX)


def places(station: Station) -> list[Mapping[str, complex]]:
    """Each frame's plants by identity."""
    return [{r["plant_id"]: complex(*r["centre_px"]) for r in rows} for rows in station.frames()]


def thinned_tray(data: Path, numbers: range) -> dict[str, int]:
    """Plants stay in their holes, 165 px apart, so a survivor must still be nearest to its own."""
    with served() as station:
        ingest_georgia(station, data, numbers)
        frames = places(station)
        closed = {plant["id"] for plant in station.items("/plants") if plant["closed_at"]}
    first, last = frames[0], frames[-1]
    kept = [n for n, at in last.items() if n == min(first, key=lambda f: abs(first[f] - at))]
    return {
        "first": len(first),
        "last": len(last),
        "kept": len(kept),
        "closed": len((first.keys() - last.keys()) & closed),
        "started_later": len(set().union(*frames) - first.keys()),
    }


def carried_over(data: Path) -> int:
    """How many identities pass from frame 35 to frame 36, which shows another raft."""
    with served() as station:
        ingest_georgia(station, data, range(33, 37))
        *before, after = places(station)
    if not (after and all(before)):
        raise RuntimeError("a frame has no plants")
    return len(set().union(*before) & after.keys())


def cornell(data: Path) -> dict[str, object]:
    """How many of the 40 labelled plants are found on each date, and keep one identity."""
    with served() as station:
        station.ingest(*cornell_options(data))
        days = [cornell_known(data, rows)[0] for rows in station.frames()]
    always = set.intersection(*map(set, days))
    kept = sum(len({day[place]["plant_id"] for day in days}) == 1 for place in always)
    return {"found": list(map(len, days)), "kept": kept, "green": green_halves(days[-1])}


def main(data: Path) -> None:
    print("Cornell, of 40:", cornell(data))
    print("Georgia tray 1:", thinned_tray(data, range(33)))
    print("Georgia tray 2:", thinned_tray(data, range(36, 55)))
    print(f"Georgia 35 to 36: {carried_over(data)} carry over")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
