"""The output folder's record of what is done, and the only way into that folder.

Workers write into a hidden staging folder. The journal records each file and then moves it into place, and it
remembers the file that this replaces. So wherever a run is killed, every output of ours matches a record, and a
file that matches none is somebody's work.
"""

import errno
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Final, NamedTuple

from mattekit.batch.fingerprint import of_contents
from mattekit.errors import InputError, OutputError
from mattekit.io.atomic import PARTIAL_PREFIX, put_in_place, write_bytes, writing
from mattekit.notices import notify

FORMAT_VERSION: Final = 2
JOURNAL_NAME: Final = ".mattekit-journal"

_LOCK_NAME = ".mattekit-lock"
_STAGING_PREFIX = f"{PARTIAL_PREFIX}batch-"


class Record(NamedTuple):
    """One file that was made. Version 1 had the first three fields."""

    fingerprint: str
    size: int
    time: int
    contents: str | None = None
    doubt: str | None = None


class Journal:
    """JSON lines: the format version, then an output's name and its `Record` for each file made."""

    def __init__(self, folder: Path, staging: Path) -> None:
        self.staging = staging
        self._folder, self._path = folder, folder / JOURNAL_NAME
        self._version, self._records = _load(self._path)
        if self._version > FORMAT_VERSION:
            raise OutputError(f"{folder} was written by a newer mattekit: upgrade, or use another folder")
        mostly_superseded = sum(map(len, self._records.values())) > 3 * len(self._records)
        if self._version < FORMAT_VERSION or mostly_superseded:
            self._rewrite()

    def latest(self, output: Path) -> Record | None:
        """What was last written under this name, whatever is there now."""
        records = self._records.get(self._name(output))
        return records[-1] if records else None

    def matching(self, output: Path) -> Record | None:
        """The record of the file that is there, if it is as it was written."""
        with suppress(OSError, InputError):
            status = output.stat()
            records = [
                r for r in reversed(self._records.get(self._name(output), [])) if r.size == status.st_size
            ]
            if same_time := [record for record in records if record.time == status.st_mtime_ns]:
                return same_time[0]
            contents = records and of_contents(output)  # copying or syncing a folder changes the times alone
            return next((record for record in records if record.contents == contents), None)
        return None

    def publish(self, staged: Path, output: Path, fingerprint: str, doubt: str | None) -> None:
        with writing(output):
            output.parent.mkdir(parents=True, exist_ok=True)
            status, name = staged.stat(), self._name(output)
            record = Record(fingerprint, status.st_size, status.st_mtime_ns, of_contents(staged), doubt)
            with self._path.open("ab") as file:
                file.write(_line([name, *record]))
            self._records[name].append(record)
            put_in_place(staged, output)

    def _name(self, output: Path) -> str:
        return "/".join(output.parts[len(self._folder.parts) :])

    def _rewrite(self) -> None:
        for name, records in self._records.items():
            if len(records) > 1:
                records[:] = [self.matching(self._folder / name) or records[-1]]
        lines = ([name, *records[0]] for name, records in self._records.items())
        write_bytes(self._path, b"".join(map(_line, [{"format_version": FORMAT_VERSION}, *lines])))


def recorded_outputs(folder: Path) -> set[Path]:
    """The files that batches have written into a folder and its subfolders, retouched or not."""
    with suppress(OSError):
        return {folder / name for name in _load(folder / JOURNAL_NAME)[1]}
    return set()


def _load(path: Path) -> tuple[int, dict[str, list[Record]]]:
    version, records = 0, defaultdict[str, list[Record]](list)
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):  # a line cut short by a kill costs one picture
            match json.loads(line):
                case {"format_version": int(version)}:
                    pass
                case [str(name), *fields]:
                    record = Record(*fields)
                    records[name].append(record)
    return version, records


def _line(value: object) -> bytes:
    return b"\n" + json.dumps(value).encode()  # the break comes first, to end a line that was cut short


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Take a folder for one run, creating it if need be, and clear what a killed run left in it."""
    with ExitStack() as stack:
        with writing(folder):
            if folder.is_file():
                raise OutputError(f"cannot write into {folder}: it is a file, and a batch needs a folder")
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(folder))
            for abandoned in folder.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            staging = folder.absolute() / f"{_STAGING_PREFIX}{os.urandom(6).hex()}"
            stack.callback(shutil.rmtree, staging, ignore_errors=True)
            staging.mkdir()
            journal = Journal(folder, staging)
        yield journal


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(folder / _LOCK_NAME, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise OutputError(
            f"another run is writing into {folder}: wait for it, or use another folder"
        ) from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):
            raise
        notify(f"{folder} is on storage that has no locks, so start no second run into it")
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and filelock removes it there
            (folder / _LOCK_NAME).unlink()
        lock.release()
