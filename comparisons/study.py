"""What every study shares: its flags, running its rows, and its table and results."""

import argparse
import json
import math
import shutil
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from numpy.typing import NDArray
from tabulate import tabulate
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import ratapprox

Array = NDArray[Any]
# A row has at least method, parameters, error, seconds and paper. "curves" feeds the figures.
Row = dict[str, Any]
OPTIMIZERS = {"lm": "LM", "adam": "Adam", "adamax": "Adamax", "adamw": "AdamW", "lbfgs": "L-BFGS"}
_ALONE = threading.Lock()


def at_least(least: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `least` up."""

    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return int(text)

    return whole_number


def flags(name: str, description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the flags of every study."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--out", type=Path, default=Path("results", name), help="folder (default: %(default)s)")
    add("--seed", type=at_least(0), default=0, help="the first seed (default: 0)")
    add("--jobs", type=int, default=-1, help="rows to run at once (default: one per core)")
    add("--quick", action="store_true", help="small budgets, to see that it runs")
    add("--scheduler", metavar="ADDRESS", help="run the rows on this Dask cluster")
    return parser


@dataclass(frozen=True)
class Task:
    """One run of `function(**settings)`. Tasks that differ only in `seed` merge into one row."""

    function: Callable[..., Row]
    settings: dict[str, Any] = field(default_factory=dict)

    def key(self, *, without: str = "") -> str:
        settings = {name: value for name, value in self.settings.items() if name != without}
        return str(joblib.hash((self.function.__name__, repr(sorted(settings.items())))))


def seeded(function: Callable[..., Row], first: int, count: int, /, **settings: Any) -> list[Task]:
    return [Task(function, {**settings, "seed": seed}) for seed in range(first, first + count)]


def run(tasks: Sequence[Task], args: argparse.Namespace) -> list[Row]:
    """Run the tasks and return their rows. After an interruption, finished ones are not rerun."""
    store = args.out / "unfinished"
    try:
        store.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"--out {args.out} cannot be written: {error.strerror}") from error
    keys = [task.key() for task in tasks]
    done = {key: joblib.load(store / key) for key in keys if (store / key).exists()}
    waiting = [task for task in tasks if task.key() not in done]
    try:
        with _workers(args) as parallel:
            results = parallel(joblib.delayed(_run_alone)(task) for task in waiting)
            for key, row in tqdm(results, args.out.name, len(tasks), initial=len(done), unit="run"):
                done[key] = row
                joblib.dump(row, store / "new")
                (store / "new").replace(store / key)
                _write(_merge(tasks, done), args.out)
    except KeyboardInterrupt:
        raise SystemExit(f"Stopped with {len(done)} runs kept. Run again to resume.") from None
    except ratapprox.InputError as error:
        raise SystemExit(f"error: {error}") from error
    rows = _merge(tasks, done)
    _write(rows, args.out)
    shutil.rmtree(store)
    return rows


@contextmanager
def _workers(args: argparse.Namespace) -> Iterator[Any]:
    with ExitStack() as stack:
        # joblib replaces a worker whose memory has grown, which loses nothing.
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker stopped")
        if args.scheduler:
            if not find_spec("distributed"):
                raise SystemExit('--scheduler needs the extra dask. Run: pip install ".[dask]"')
            from distributed import Client

            client = stack.enter_context(Client(args.scheduler))  # type: ignore[no-untyped-call]
            for helper in sorted(Path(__file__).parent.glob("*.py")):
                client.upload_file(str(helper), load=False)
            stack.enter_context(joblib.parallel_config("dask"))
        yield joblib.Parallel(args.jobs or 1, return_as="generator_unordered", batch_size=1)


def _run_alone(task: Task) -> tuple[str, Row]:
    """Run on one thread, so that the figures do not depend on --jobs.

    The threads of a Dask worker share torch's generator, so they take turns.
    """
    with _ALONE, threadpool_limits(1):
        torch.set_num_threads(1)
        torch.manual_seed(task.settings.get("seed", 0))
        return task.key(), {"paper": None} | task.function(**task.settings)


def _merge(tasks: Sequence[Task], done: dict[str, Row]) -> list[Row]:
    """Return one row per group of seeds: medians, the best error, and the middle seed's curves."""
    groups: dict[str, list[Row]] = {}
    for task in tasks:
        if task.key() in done:
            groups.setdefault(task.key(without="seed"), []).append(done[task.key()])
    rows = []
    for runs in groups.values():
        runs.sort(key=lambda row: row["error"])
        row = dict(runs[(len(runs) - 1) // 2])
        for name in (name for name, value in row.items() if isinstance(value, float)):
            row[name] = float(np.median([each[name] for each in runs]))
        rows.append(row | {"seeds": len(runs), "best_error": runs[0]["error"]})
    return rows


def _write(rows: Iterable[Row], out: Path) -> None:
    def plain(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    kept = [{name: plain(v) for name, v in row.items() if name != "curves"} for row in rows]
    (out / "results.new").write_text(json.dumps(kept, indent=1) + "\n", encoding="utf-8")
    (out / "results.new").replace(out / "results.json")


def show(title: str, rows: Iterable[Row], *columns: str) -> None:
    """Print the named columns of the rows as a table."""
    table = [[row.get(name) for name in columns] for row in rows]
    if table:
        headers = [name.replace("_", " ") for name in columns]
        print(f"\n{title}\n\n{tabulate(table, headers, 'github', floatfmt='.4g')}")


def compared(f: Any, points: Any, method: dict[str, Any], **options: Any) -> tuple[Row, Any]:
    """Return the row and the model that `compare` gives for one method."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning)  # which every row would repeat
        found = ratapprox.compare(f, points, methods=[method], **options)
    return found.rows[0], found.best


def predict(model: torch.nn.Module, points: Array) -> Array:
    """Return a float64 model's outputs at points of shape (N,) or (N, inputs), squeezed."""
    x = torch.as_tensor(points).reshape(len(points), -1)
    blocks = x.to(next(model.parameters(), x).device).split(8192)
    with torch.no_grad():
        return torch.cat([model(block) for block in blocks]).squeeze(1).cpu().numpy()


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))
