"""Outputs appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from mattekit.errors import OptionError, OutputError

PARTIAL_PREFIX: Final = ".mattekit-partial-"


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn the system's refusal into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden name with the same extension, beside `path`, that replaces it if the block succeeds."""
    target = Path(os.path.realpath(path))  # write through a link, as other programs do
    partial = _partial_beside(target)
    try:
        with writing(path):
            yield partial
            put_in_place(partial, target)
    finally:
        with suppress(OSError):
            partial.unlink()


def put_in_place(finished: Path, target: Path) -> None:
    """A file that was private, or shared with a group, stays so when it is replaced."""
    with suppress(OSError):  # there is none, or the file system has no modes
        finished.chmod(target.stat().st_mode & 0o777 | 0o200)  # Windows cannot remove a read-only one
    finished.replace(target)


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(data)


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of `inputs` by any name."""
    target = Path(os.path.realpath(path))
    for source in inputs:
        with suppress(OSError):  # one of them does not exist
            if target.samefile(source):
                raise OptionError(f"the output {path} is also an input: choose another name")
    with writing(path):
        if target.exists() and not target.is_file():
            raise OutputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a file'}")
        if not target.parent.is_dir():
            raise OutputError(f"cannot write {path}: the folder {Path(path).parent} does not exist")
        probe = _partial_beside(target)
        probe.touch()
        probe.unlink()


def _partial_beside(target: Path) -> Path:
    return target.with_name(f"{PARTIAL_PREFIX}{os.urandom(6).hex()}{target.suffix}")
