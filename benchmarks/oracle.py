"""Play many random sequences of a grower's steps, and check the records after each step.

python -m benchmarks.oracle --sequences 2000
"""

import argparse
import traceback
from functools import partial
from multiprocessing import Pool

from tests.support.grower import play

# Each sequence starts web applications, and about 10 MB of them is never freed.
_SEQUENCES_A_PROCESS = 50


def passes(seed: int, steps: int) -> bool:
    try:
        play(seed, steps)
    except AssertionError:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=25)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.sequences)
    with Pool(maxtasksperchild=_SEQUENCES_A_PROCESS) as pool:
        results = pool.map(partial(passes, steps=arguments.steps), seeds, chunksize=1)
    failed = [seed for seed, passed in zip(seeds, results, strict=True) if not passed]
    print(f"{len(failed)} of {len(seeds)} sequences failed: {failed}")
    raise SystemExit(bool(failed))


if __name__ == "__main__":
    main()
