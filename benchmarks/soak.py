"""Kill the service at random moments while it captures and prunes, and inspect what it leaves.

python -m benchmarks.soak --kills 200
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.soak import soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="A folder on the disk to try it on.")
    arguments = parser.parse_args()
    if not __debug__:
        sys.exit("the checks are assertions; run this without -O")
    with TemporaryDirectory(dir=arguments.folder) as folder:
        for what, count in soak(Path(folder), arguments.kills, arguments.seed).items():
            print(f"{count:6} {what}")
    print("every check held")


if __name__ == "__main__":
    main()
