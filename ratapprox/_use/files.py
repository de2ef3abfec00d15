"""Writing several files, all or none, without replacing what is not ours to replace."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each ordinary file beside its place, and move them in only when all are written.

    Anything else, such as a device, a pipe or a read-only file, gets what `open` would give it.
    """
    with ExitStack() as stack:
        moves, writes = [], []
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            if descriptor := _standard_stream(path):
                writes.append((stack.enter_context(open(descriptor, "wb", closefd=False)), content))
            elif (path.exists() or target.is_symlink()) and not _is_replaceable(target):
                writes.append((stack.enter_context(open(path, "ab")), content))
            elif target.parent.is_dir():
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=target.parent))
                moves.append((_draft(Path(folder, "draft"), content, target), target))
            else:
                raise FileNotFoundError(f"{path} cannot be written: its folder does not exist.")
        for file, content in writes:
            _overwrite(file, content)
        for draft, target in moves:
            os.replace(draft, target)


def _standard_stream(path: Path) -> int | None:
    """Return the descriptor of stdout or stderr if the path is that. Opening it anew erases it."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                stream.flush()
                return descriptor
    return None


def _is_replaceable(target: Path) -> bool:
    """Say whether this is a writable file of ours with one name, in a folder that we may change."""
    if not target.is_file():
        return False
    status = target.stat()
    ours = os.name != "posix" or status.st_uid == os.geteuid()
    writable = bool(status.st_mode & stat.S_IWUSR) and os.access(target.parent, os.W_OK)
    return ours and writable and status.st_nlink == 1


def _draft(draft: Path, content: bytes, target: Path) -> Path:
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    return draft


def _overwrite(file: BinaryIO, content: bytes) -> None:
    if file.mode == "ab" and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.truncate(0)
    file.write(content)
    file.flush()
