"""Fit seeded random problems by every method, judge each fit, and print the counts.

The judges share no code with the package: dense grids, mpmath, a cubic spline and rival fits.
"""

import argparse
import time
import warnings
from collections import defaultdict

from joblib import Parallel, delayed
from tabulate import tabulate

from sweeps.trials import TRIALS, Findings


def run_trial(name: str, seed: int) -> tuple[Findings, float]:
    """Return what one problem showed, and the seconds that it took."""
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            findings = [*TRIALS[name][0](seed), ("raised an exception", False)]
        except Exception:
            findings = [("raised an exception", True)]
    return findings, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"some of: {' '.join(TRIALS)}")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of problems")
    parser.add_argument("--seed", type=int, default=0, help="of the first problem")
    parser.add_argument("--jobs", type=int, default=-1, help="by default one per core")
    args = parser.parse_args()
    if unknown := set(args.trials) - set(TRIALS):
        parser.error(f"there is no trial {', '.join(unknown)}")
    for name in args.trials or TRIALS:
        seeds = range(args.seed, args.seed + max(round(args.share * TRIALS[name][1]), 1))
        results = Parallel(args.jobs)(delayed(run_trial)(name, seed) for seed in seeds)
        judged, failed = defaultdict[str, int](int), defaultdict[str, list[int]](list)
        for seed, (findings, _) in zip(seeds, results, strict=True):
            for fault, found in findings:
                judged[fault] += 1
                failed[fault] += [seed] * bool(found)
        rows = [
            (
                fault,
                len(bad),
                judged[fault],
                len(bad) / judged[fault],
                list(dict.fromkeys(bad))[:10],
            )
            for fault, bad in sorted(failed.items())
        ]
        seconds = [seconds for _, seconds in results]
        slowest = seeds[seconds.index(max(seconds))]
        print(f"\n{name}: {sum(seconds):.0f} s, of which {max(seconds):.1f} s for seed {slowest}\n")
        print(
            tabulate(rows, ("fault", "count", "of", "share", "seeds"), floatfmt=".2%"), flush=True
        )


if __name__ == "__main__":
    main()
