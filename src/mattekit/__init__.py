"""Cut hair, fur, glass and smoke out of photographs.

Every name is imported on first use, so that `import mattekit` loads nothing heavy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_MODULES = {
    "pipeline": (
        "composite",
        "cutout",
        "estimate_alpha",
        "estimate_background",
        "estimate_foreground",
        "make_trimap",
    ),
    "batch.folder": ("process_folder",),
    "batch.run": ("Outcome",),
    "io": ("read_picture", "write_picture"),
    "errors": ("InputError", "MattingError", "OptionError", "OutputError", "UnavailableError"),
    "threads": ("set_threads",),
    "methods.base": ("Method",),
    "methods.manifold.options": (
        "CasISO",
        "ClosedForm",
        "CustomEmbedding",
        "Isomap",
        "LE",
        "LLE",
        "LTSA",
        "MVU",
    ),
    "methods.transmatting.options": ("Auto", "TransMatting"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = ["metrics"]
__all__ += sorted(_HOMES)

if TYPE_CHECKING:  # the same names, for editors and type checkers
    from mattekit import metrics
    from mattekit.batch.folder import process_folder as process_folder
    from mattekit.batch.run import Outcome as Outcome
    from mattekit.errors import *  # noqa: F403
    from mattekit.io import read_picture as read_picture
    from mattekit.io import write_picture as write_picture
    from mattekit.methods.manifold.options import *  # noqa: F403
    from mattekit.methods.transmatting.options import *  # noqa: F403
    from mattekit.pipeline import *  # noqa: F403
    from mattekit.threads import set_threads as set_threads


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("mattekit.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'mattekit' has no attribute {name!r}")
    return getattr(import_module(f"mattekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
