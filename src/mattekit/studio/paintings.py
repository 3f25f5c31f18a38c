"""The server's copy of each picture's history: one file. The page writes it, and migrates it (`page/migration.js`)."""

import hashlib
import threading
import time
from pathlib import Path
from typing import Final

from pydantic import BaseModel

from mattekit.errors import InputError, OutputError
from mattekit.io.atomic import write_bytes
from mattekit.notices import notify
from mattekit.studio.requests import Step
from mattekit.studio.run_length import check_runs

VERSION: Final = 2
NOTHING: Final = b"null"


class ChangedSinceError(Exception):
    """Someone else has saved this painting since the page last saw it."""


class _Versioned(BaseModel):
    version: int


class _Painting(_Versioned):
    time: int
    step: Step


def tag_of(contents: bytes) -> str:
    return f'"{hashlib.sha256(contents).hexdigest()[:32]}"'


class Paintings:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()

    def load(self, identity: str, pixels: int) -> bytes:
        """What was saved for a picture, as JSON. A damaged file is set aside, so that the picture still opens."""
        path = self._path(identity)
        with self._lock:
            contents = _read(path)
            try:
                if contents != NOTHING and _Versioned.model_validate_json(contents).version <= VERSION:
                    check_runs(_Painting.model_validate_json(contents).step.runs, pixels)
            except ValueError:
                aside = path.with_suffix(f".damaged-{time.time_ns()}")
                try:
                    path.rename(aside)
                except OSError as error:
                    raise InputError(f"the saved painting {path} is damaged: move it away") from error
                notify(f"this picture's saved painting was damaged, so it was set aside as {aside}")
                return NOTHING
        return contents

    def save(self, identity: str, contents: bytes, replacing: str) -> None:
        """`replacing` is the tag of the contents that the page set out from."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"cannot keep your painting in {self._folder} ({error.strerror}), so only this browser has it"
            ) from error
        with self._lock:
            if tag_of(_read(self._path(identity))) != replacing:
                raise ChangedSinceError("the painting has changed since this page read it")
            write_bytes(self._path(identity), contents)

    def _path(self, identity: str) -> Path:
        return self._folder / f"{identity}.json"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return NOTHING
    except OSError as error:
        raise InputError(f"cannot read the saved painting {path}: {error.strerror}") from error
