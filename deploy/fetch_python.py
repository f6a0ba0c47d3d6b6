"""Puts a Python from conda-forge, with pip, into a folder of its own.

The camera's SDK has no ARM wheel for the Pythons that Raspberry Pi OS ships.
"""

import argparse
import asyncio
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler import Gateway, Subdir, VirtualPackage, install, solve

# The 3.12 wheel needs glibc 2.38, which Bookworm lacks.
VERSIONS = {"bookworm": "3.10", "trixie": "3.12"}
_SUBDIRS = {"aarch64": "linux-aarch64", "x86_64": "linux-64"}


async def fetch_python(release: str, machine: str, folder: Path) -> None:
    subdir = Subdir(_SUBDIRS[machine])
    with TemporaryDirectory() as cache:
        packages = await solve(
            ["conda-forge"],
            [f"python {VERSIONS[release]}.* *_cpython", "pip"],
            gateway=Gateway(Path(cache, "index")),
            platforms=[subdir, "noarch"],
            virtual_packages=VirtualPackage.detect(),
        )
        await install(
            packages,
            folder.absolute(),
            cache_dir=Path(cache, "packages"),
            platform=subdir,
            execute_link_scripts=False,
            show_progress=sys.stderr.isatty(),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", choices=VERSIONS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--machine", choices=_SUBDIRS, default=platform.machine())
    arguments = parser.parse_args()
    asyncio.run(fetch_python(arguments.release, arguments.machine, arguments.folder))


if __name__ == "__main__":
    main()
