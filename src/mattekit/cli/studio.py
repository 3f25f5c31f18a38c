"""`mattekit studio`."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from mattekit.errors import needs_extra


def studio(
    image: Annotated[
        Path | None, typer.Argument(metavar="[IMAGE]", help="The picture to open.", readable=False)
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="By default 8642, or any free port if that is taken."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Click, paint and watch the matte, in your browser."""
    import webbrowser

    with needs_extra("studio", "the studio"):
        from mattekit.studio.server import Server

    server = Server(image, port, Path(typer.get_app_dir("mattekit"), "paintings"))
    print(server.address, flush=True)
    print("The studio is at that address. Ctrl-C stops it, and your painting is kept.", file=sys.stderr)
    if browser and _has_desktop():
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
