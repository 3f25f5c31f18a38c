"""A batch's files, gathered on disk into one ZIP for the browser to download."""

import itertools
import secrets
import tempfile
import threading
import zipfile
from pathlib import Path, PurePosixPath

from mattekit.errors import InputError, OutputError
from mattekit.io.stems import folded


class Archives:
    """Keeps the last two, so that one can download while the next is made."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="mattekit-", ignore_cleanup_errors=True)
        self._paths: dict[str, Path] = {}
        self._lock = threading.Lock()

    def begin(self) -> str:
        identity = secrets.token_hex(16)
        with self._lock:
            for old in list(self._paths)[:-1]:
                self._paths.pop(old).unlink(missing_ok=True)
            self._paths[identity] = Path(self._folder.name, f"{identity}.zip")
        return identity

    def path(self, identity: str) -> Path:
        if identity not in self._paths:
            raise InputError("that batch is gone: export it again")
        return self._paths[identity]

    def add(self, identity: str, name: str, contents: bytes) -> None:
        parts = [part for part in PurePosixPath(name.replace("\\", "_")).parts if part.strip("./")]
        try:
            with self._lock, zipfile.ZipFile(self.path(identity), "a") as archive:
                archive.writestr(_free_name(PurePosixPath(*parts), archive.namelist()), contents)
        except OSError as error:
            raise OutputError(f"cannot gather the batch in {self._folder.name}: {error.strerror}") from error

    def close(self) -> None:
        self._folder.cleanup()


def _free_name(path: PurePosixPath, names: list[str]) -> str:
    """Of two files whose names differ in no more than case, one would replace the other as they are unpacked."""
    taken = set(map(folded, names))
    numbered = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
    return next(name for name in map(str, itertools.chain([path], numbered)) if folded(name) not in taken)
