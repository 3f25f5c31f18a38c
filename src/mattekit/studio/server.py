"""Serves the studio on loopback."""

import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Final

import numpy as np
import uvicorn

from mattekit.errors import MattingError, UnavailableError
from mattekit.guides import Selection
from mattekit.job import Job
from mattekit.studio.app import create_app
from mattekit.studio.given import Given
from mattekit.studio.library import Library
from mattekit.studio.paintings import Paintings
from mattekit.studio.rendering import Renderer
from mattekit.studio.routes import Studio
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN

HOST: Final = "127.0.0.1"
USUAL_PORT: Final = 8642
"""A browser keeps a page's storage by its port, so the same one is tried first each time."""


class Server:
    """Listens from the moment it is made, and answers on a thread of its own between `start` and `stop`.

    Args:
        image: the picture or the folder to open first.
        port: by default the usual one, or any if that is taken. 0 also means any.
        folder: where paintings are kept.
    """

    def __init__(self, image: Path | None, port: int | None, folder: Path) -> None:
        given, library = Given(image), Library()
        if image and not given.is_folder:
            library.open(given.read(0), given.names[0])
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self.token = secrets.token_urlsafe(24)
        self.address = f"http://{HOST}:{self.port}/?token={self.token}"
        self._studio = Studio(given, Paintings(folder), library, Renderer(library))
        app = create_app(self._studio, self.port, self.token)
        config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=[[self._socket]], daemon=True)

    def start(self) -> None:
        self._thread.start()
        threading.Thread(target=_warm_up, daemon=True).start()

    def wait(self) -> None:
        while self._thread.is_alive():
            time.sleep(0.5)  # Ctrl-C inside `join` would leave the thread marked as finished

    def stop(self, patience: float | None = None) -> None:
        """Give requests in progress `patience` seconds to finish."""
        self._uvicorn.should_exit = True
        self._thread.join(patience)
        self._socket.close()
        self._studio.archives.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        reason = os.strerror(error.errno or 0)
        raise UnavailableError(f"cannot listen on port {port} ({reason}): choose another --port") from error


def _warm_up() -> None:
    """Load the kernels and the network while the user is still opening the page."""
    trimap = np.repeat(np.array([[BACKGROUND, UNKNOWN, FOREGROUND]] * 96, np.uint8), 32, axis=1)
    with suppress(MattingError):  # the first preview will say the same, on the page
        Job.of(Selection(trimap)).cutout(trimap)
