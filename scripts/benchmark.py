"""Time ratapprox beside its peers. All groups together take about half an hour."""

import argparse
import json
import warnings
from pathlib import Path

import torch
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from benchmarks import (
    boxes,
    domains,
    jobs,
    measured,
    networks,
    peers,
    precision,
    samples,
    sizes,
    surface,
)

GROUPS = {
    group.__name__: group
    for group in (
        *(samples.aaa, samples.large, samples.threads),
        *(peers.correction, peers.bisection, peers.minimax),
        *(peers.exponential, networks.activations, networks.jacobian),
        *(surface.fits, surface.surfaces, surface.use, surface.matrices),
        *(domains.complex_minimax, domains.regions, domains.operators, domains.calculus),
        *(boxes.boxes, boxes.large_bounds),
        *(precision.digits, precision.kernels, precision.compiled),
        *(measured.responses, measured.calibration, jobs.members, jobs.commands),
        *(sizes.sizes, surface.files, surface.training),
    )
}
COLUMNS = ("work", "seconds", "peer", "peer seconds", "speed-up", "MB", "note")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"some of: {' '.join(GROUPS)}")
    parser.add_argument("--threads", type=int, default=1, help="0 for the libraries' own choice")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows here")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"there is no group {', '.join(unknown)}")
    if args.threads:
        torch.set_num_threads(args.threads)
    warnings.simplefilter("ignore")  # the peers warn of fits that they leave unfinished
    results = {}
    with threadpool_limits(args.threads or None):
        for name in args.groups or GROUPS:
            rows = results[name] = list(GROUPS[name]())
            columns = [column for column in COLUMNS if any(column in row for row in rows)]
            table = [[row.get(column) for column in columns] for row in rows]
            print(f"\n{name}\n\n{tabulate(table, columns, 'github', floatfmt='.3g')}", flush=True)
    if args.json:
        args.json.write_text(json.dumps(results, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
