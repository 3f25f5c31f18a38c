"""`cutout`, `alpha` and `trimap`: one set of options, of which each command takes those that concern it."""

import inspect
from collections.abc import Callable
from typing import Any

from mattekit.cli.request import Request

_COLOURS = ("background", "shadow", "despill")


def _command(name: Any, summary: str, *, without: tuple[str, ...] = ()) -> Callable[..., None]:
    def command(**given: Any) -> None:
        from mattekit.runtime.settings import lean_start

        request = Request(**given)
        with lean_start():
            from mattekit.cli import running

            if not running.is_batch(request):
                return running.run_picture(name, request)
        running.run_batch(name, request)

    options = [
        option for option in inspect.signature(Request).parameters.values() if option.name not in without
    ]
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    command.__name__ = name
    command.__doc__ = (
        f"{summary}\n\nWith no guide it finds the subject, and --not-point corrects that. "
        "Clicks, and then scribbles, correct a mask or a trimap, or select by themselves. "
        "Several pictures or a folder are a batch, in which each F may be a folder of files named as the pictures are."
    )
    return command


cutout = _command("cutout", "Cut an object out: straight alpha and clean colours.")
alpha = _command("alpha", "Write the matte alone, in grey.", without=_COLOURS)
trimap = _command(
    "trimap",
    "Write the trimap that a guide becomes.",
    without=(*_COLOURS, "plate", "crop", "size", "margin", "method", "solver", "weights", "device"),
)
