"""What the library raises and warns of."""

import importlib
import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType


class InputError(ValueError):
    """An argument cannot be used. The message names it, the cause and the cure."""


class ConvergenceWarning(RuntimeWarning):
    """A fit stopped short of what was asked, and returned its best admissible iterate."""


_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather this thread's messages to `warn`. Python's own filters are shared by all threads."""
    token = _notes.set(notes := list[str]())
    try:
        yield notes
    finally:
        _notes.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called the library, however deep the cause lies."""
    if (notes := _notes.get()) is not None:
        notes.append(message)
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "ratapprox":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}, which comes with the extra ratapprox[{extra}]. "
            f'Install ratapprox again with that extra. In a clone, run: pip install ".[{extra}]"',
            name=module,
        ) from error
