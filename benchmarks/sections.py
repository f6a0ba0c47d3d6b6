"""Times the tomato-section bench on a 4K tray of six: python -m benchmarks.sections [PICTURE]"""

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from edge_app.camera.pictures import read_frame
from edge_app.sections.vision.measure import measure_tray
from edge_app.sections.vision.segmenter import Segmenter
from tests.support.trays import LENS, mixed_tray

LIMIT_S = 3
RUNS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 1:
            colour, depth, lens = Path(sys.argv[1]), None, None
        else:
            colour, depth = Path(scratch, "colour.png"), Path(scratch, "depth.png")
            drawn = mixed_tray(lens := LENS.resized(3840, 2160))
            Image.fromarray(drawn.colour).save(colour, compress_level=1)
            Image.fromarray(drawn.depth).save(depth, compress_level=1)
        times_s = []
        for _ in range(RUNS):
            started = time.perf_counter()
            fruits = measure_tray(read_frame(colour, depth, lens), Segmenter(threads=2))
            times_s.append(time.perf_counter() - started)
    median_s = statistics.median(times_s)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(fruits)} fruits, with reading the files and loading the model")
    print(f"median {median_s:.2f} s, slowest {max(times_s):.2f} s, peak {peak_mb:.0f} MB")
    sys.exit(f"over the limit of {LIMIT_S} s" if median_s > LIMIT_S else 0)


if __name__ == "__main__":
    main()
