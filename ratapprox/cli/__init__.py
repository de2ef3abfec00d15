"""The command `ratapprox`: fit a table, compare methods on it, and evaluate a saved fit."""

import sys
from collections.abc import Sequence

from .._base.errors import InputError, collected_warnings
from .arguments import parse
from .commands import compare_methods, evaluate
from .fitting import fit
from .reading import read_table

__all__ = ["main", "read_table"]

COMMANDS = {"fit": fit, "compare": compare_methods, "eval": evaluate}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. An error is one line on stderr, and a status other than zero."""
    try:
        args = parse(argv)
        with collected_warnings() as notes:
            output = COMMANDS[args.command](args, notes)
    except (InputError, OSError, ModuleNotFoundError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if named else str(error) or "out of memory"  # type: ignore[union-attr]
        print("ratapprox: error:", *cause.split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    for note in notes:
        print(f"ratapprox: note: {note}", file=sys.stderr)
    try:
        print(output, flush=True)
    except BrokenPipeError:
        sys.stdout = None  # the reader has gone, so nothing more must be flushed
    return 0
