"""The output folder's record of what is done, and the only way into that folder.

Workers write into a hidden staging folder. The journal records each file and then moves it into place, so
that whenever a run is killed, an output either matches its record or is made again.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Final

from mattekit.errors import OutputError
from mattekit.io.atomic import PARTIAL_PREFIX, writing

FORMAT_VERSION: Final = 1
JOURNAL_NAME: Final = ".mattekit-journal"

_STAGING_PREFIX = f"{PARTIAL_PREFIX}batch-"


class Journal:
    """JSON lines: the format version, then [output, fingerprint, size, time] for each file made."""

    def __init__(self, folder: Path, file: BinaryIO, staging: Path) -> None:
        self.staging = staging
        self._folder, self._file = folder, file
        self._records: dict[str, list[Any]] = {}
        self._load()

    def is_current(self, output: Path, fingerprint: str) -> bool:
        try:
            return self._records.get(self._name(output)) == _record(fingerprint, output)
        except OSError:
            return False

    def publish(self, staged: Path, output: Path, fingerprint: str) -> None:
        with writing(output):
            output.parent.mkdir(parents=True, exist_ok=True)
            self._file.write(_line([self._name(output), *_record(fingerprint, staged)]))
            staged.replace(output)

    def _name(self, output: Path) -> str:
        return "/".join(output.parts[len(self._folder.parts) :])

    def _load(self) -> None:
        self._file.seek(0)
        lines = self._file.read().splitlines()
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # a line cut short by a kill costs one picture
                match json.loads(line):
                    case {"format_version": version} if version > FORMAT_VERSION:
                        raise OutputError(
                            f"{self._folder} was written by a newer mattekit: upgrade, or use another folder"
                        )
                    case [str(name), *record]:
                        self._records[name] = record
        if not self._records or len(lines) > 2 * len(self._records) + 2:  # mostly superseded
            self._file.truncate(0)
            records = ([name, *record] for name, record in self._records.items())
            self._file.write(b"".join(map(_line, [{"format_version": FORMAT_VERSION}, *records])))


def _record(fingerprint: str, file: Path) -> list[Any]:
    status = file.stat()
    return [fingerprint, status.st_size, status.st_mtime_ns]


def _line(value: object) -> bytes:
    return b"\n" + json.dumps(value).encode()  # the break comes first, to end a line that was cut short


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Take a folder for one run, creating it if need be, and clear what a killed run left in it."""
    with ExitStack() as stack:
        with writing(folder):
            if folder.is_file():
                raise OutputError(
                    f"cannot write into {folder}: it is a file, and a folder of pictures needs a folder"
                )
            folder.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context((folder / JOURNAL_NAME).open("a+b", buffering=0))
            _lock(file, folder)
            for abandoned in folder.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            staging = folder.absolute() / f"{_STAGING_PREFIX}{os.urandom(6).hex()}"
            stack.callback(shutil.rmtree, staging, ignore_errors=True)
            staging.mkdir()
            journal = Journal(folder, file, staging)
        yield journal


def _lock(file: BinaryIO, folder: Path) -> None:
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise OutputError(
            f"another run is writing into {folder}: wait for it, or use another folder"
        ) from None
    except OSError:  # some cluster file systems have no locks
        pass
