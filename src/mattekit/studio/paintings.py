"""The server's copy of each picture's guide: one small file, whose contents and version are the page's affair."""

import json
from pathlib import Path
from typing import Any

from mattekit.errors import InputError, OutputError
from mattekit.io.atomic import write_bytes


class Paintings:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, identity: str) -> Any:
        """What was saved for a picture, or `None`."""
        path = self._folder / f"{identity}.json"
        try:
            return json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot read the saved painting {path}: move it away to start afresh"
            ) from error

    def save(self, identity: str, text: str) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"cannot keep your painting in {self._folder} ({error.strerror}), so only this browser has it"
            ) from error
        write_bytes(self._folder / f"{identity}.json", text.encode())
