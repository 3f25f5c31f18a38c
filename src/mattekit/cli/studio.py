"""`mattekit studio`."""

import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from mattekit.errors import UnavailableError, needs_extra


def studio(
    image: Annotated[
        Path | None,
        typer.Argument(
            metavar="[IMAGE]", help="The picture, or the folder of them, to open.", readable=False
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="By default 8642, or any free port if that is taken."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Check a cut-out and correct it by clicks and brushes, in your browser."""
    import webbrowser

    with needs_extra("studio", "the studio"):
        from mattekit.studio.server import Server

    server = Server(image, port, Path(typer.get_app_dir("mattekit"), "paintings"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.start()
    with suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        print("The studio is at that address. Ctrl-C stops it, and your painting is kept.", file=sys.stderr)
        if browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.wait()
        raise UnavailableError("the studio's server stopped by itself: start it again")
    server.stop(patience=1)
    os._exit(0)  # Python would wait for a request that is still at work, perhaps on a download


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
