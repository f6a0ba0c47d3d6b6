"""The wheel, built from this tree, on an emulated Pi: its traits must be within 1% of x86's.

python -m benchmarks.arm DATA/wageningen/photos [--release trixie] [--model DIR]

Needs root, and Debian's mmdebstrap and qemu-user-static. What it fetches stays in build/arm.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from edge_app.camera.simulated.bench import View, render
from edge_app.camera.simulated.rosette import plant_crop
from edge_app.records.frame_result import TRAITS

REPOSITORY = Path(__file__).resolve().parents[1]
TOLERANCE = 0.01

_GLIBC = {"bookworm": "2_36", "trixie": "2_40"}
_SAME_PLANT_PX = 3
_UV = [sys.executable, "-m", "uv", "--quiet"]
# A Pi 4's core. ONNX Runtime crashes unless each of the host's is described so.
_CORE = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
_IMPORTS = """
import platform
from importlib.metadata import version
import edge_app.camera.sdk, edge_app.web.service
libraries = (f"{name} {version(name)}" for name in ("pyrealsense2", "onnxruntime", "numpy"))
print(platform.machine(), *platform.libc_ver(), "Python", platform.python_version(), *libraries)
"""

Report = dict[str, Any]


@dataclass
class Comparison:
    """`differences` holds each trait's, as shares of the x86 value."""

    differences: dict[str, list[float]] = field(default_factory=dict)
    mismatches: list[str] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        shares = [share for shares in self.differences.values() for share in shares]
        return bool(shares) and max(shares) <= TOLERANCE and not self.mismatches

    def add_plant(self, where: str, x86: Report, arm: Report) -> None:
        if x86["flags"] != arm["flags"]:
            self.mismatches.append(f"{where}: flags {x86['flags']} became {arm['flags']}")
        for trait in TRAITS:
            if x86[trait] and arm[trait] is not None:
                self.differences.setdefault(trait, []).append(abs(arm[trait] / x86[trait] - 1))
            elif x86[trait] != arm[trait]:
                self.mismatches.append(f"{where}: {trait} {x86[trait]} became {arm[trait]}")


def compare(x86: list[Report], arm: list[Report]) -> Comparison:
    """Takes the lines of `rosette measure --json`."""
    comparison = Comparison()
    for ours, theirs in zip(x86, arm, strict=True):
        unmatched = list(theirs["plants"])
        for plant in ours["plants"]:
            where = f"{ours['source']} at {plant['centre_px']}"
            gaps_px = [math.dist(plant["centre_px"], other["centre_px"]) for other in unmatched]
            if min(gaps_px, default=math.inf) > _SAME_PLANT_PX:
                comparison.mismatches.append(f"{where}: found on x86 only")
            else:
                comparison.add_plant(where, plant, unmatched.pop(gaps_px.index(min(gaps_px))))
        comparison.mismatches += [
            f"{ours['source']} at {plant['centre_px']}: found on ARM only" for plant in unmatched
        ]
    return comparison


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", nargs="*", type=Path, help="Folders, beside a simulated frame.")
    parser.add_argument("--release", choices=_GLIBC, action="append", help="By default both.")
    parser.add_argument("--model", type=Path, help="A bundle, in place of the wheel's own.")
    parser.add_argument("--cache", type=Path, default=REPOSITORY / "build" / "arm")
    arguments = parser.parse_args()
    options = ["--model", arguments.model.resolve()] if arguments.model else []
    passes = True
    with TemporaryDirectory() as scratch:
        work = Path(scratch)
        folders = [*(path.resolve() for path in arguments.frames), _simulate(work / "simulated")]
        _run([*_UV, "build", "--wheel", "--out-dir", work, REPOSITORY])
        (wheel,) = work.glob("*.whl")
        _run([*_UV, "pip", "install", "--python", sys.executable, "--no-deps", "-t", work, wheel])
        x86 = _measure([sys.executable], folders, options, work)
        for release in arguments.release or _GLIBC:
            python = _emulated_python(release, arguments.cache.resolve() / release, wheel)
            print(f"{release}: {_run([*python, '-c', _IMPORTS], work).strip()}", flush=True)
            comparison = compare(x86, _measure(python, folders, options, work))
            _show(comparison, x86)
            passes &= comparison.passes
    sys.exit(not passes)


def _simulate(folder: Path) -> Path:
    """A full bench with good depth, which no real frame at hand shows."""
    frame = render(plant_crop(), 21, View(), seed=0).frame
    folder.mkdir()
    Image.fromarray(frame.colour).save(folder / "colour_bench.png")
    Image.fromarray(frame.depth).save(folder / "depth_bench.png")
    (folder / "intrinsics.json").write_text(json.dumps(asdict(frame.intrinsics)))
    return folder


def _emulated_python(release: str, cache: Path, wheel: Path) -> list[Path | str]:
    """The release's own C libraries, and the Python and wheels that the installer would choose."""
    root, prefix = cache / "root", cache / "python"
    if not (cache / "complete").exists():
        shutil.rmtree(cache, ignore_errors=True)
        cache.mkdir(parents=True)
        unpack = ["mmdebstrap", "--quiet", "--variant=extract", "--arch=arm64", "--skip=check/qemu"]
        _run([*unpack, "--include=libstdc++6,libudev1,libusb-1.0-0", release, root])
        # The loader is looked for in /lib, and Trixie's lies in /usr/lib.
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        deploy = REPOSITORY / "deploy"
        fetch = ["run", "--no-project", "--with-requirements", deploy / "requirements.txt"]
        _run([*_UV, *fetch, deploy / "fetch_python.py", release, prefix, "--machine=aarch64"])
        (cache / "complete").touch()
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc" / "cpuinfo").write_text("".join(map(_CORE.format, range(os.cpu_count() or 1))))
    python = (prefix / "bin" / "python").resolve()
    target = [
        f"--python={sys.executable}",
        f"--python-version={python.name.removeprefix('python')}",
        f"--python-platform=aarch64-manylinux_{_GLIBC[release]}",
        f"--target={prefix / 'lib' / python.name / 'site-packages'}",
    ]
    _run([*_UV, "pip", "install", *target, "--only-binary=:all:", wheel])
    return ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root, python]


def _measure(
    python: list[Any], folders: list[Path], options: list[Any], work: Path
) -> list[Report]:
    """In `work`, where the unpacked wheel comes before this tree on Python's path."""
    return [
        json.loads(line)
        for folder in folders
        for line in _run(
            [*python, "-m", "edge_app", "measure", folder, "--json", *options], work
        ).splitlines()
    ]


def _show(comparison: Comparison, x86: list[Report]) -> None:
    plants = sum(len(report["plants"]) for report in x86)
    print(f"  {x86[0]['model']}, {len(x86)} frames, {plants} plants")
    for trait, shares in comparison.differences.items():
        print(f"  {trait:20} {len(shares):4} values, {max(shares):.3%} apart at most")
    for mismatch in comparison.mismatches:
        print(f"  {mismatch}")
    print("  passed" if comparison.passes else "  FAILED", flush=True)


def _run(command: list[Any], folder: Path | None = None) -> str:
    variables = os.environ | {"ROSETTE_CONFIG": os.devnull, "ROSETTE_THREADS": "1"}
    # Under emulation, compiling the libraries at each start takes half a minute.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.run(
        command, cwd=folder, env=variables, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


if __name__ == "__main__":
    main()
