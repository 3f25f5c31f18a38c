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
    "io": ("Picture", "read_picture", "to_pil", "write_picture"),
    "errors": ("InputError", "MattingError", "OptionError", "OutputError", "UnavailableError"),
    "runtime.threads": ("set_threads",),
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
    from mattekit.errors import InputError as InputError
    from mattekit.errors import MattingError as MattingError
    from mattekit.errors import OptionError as OptionError
    from mattekit.errors import OutputError as OutputError
    from mattekit.errors import UnavailableError as UnavailableError
    from mattekit.io import Picture as Picture
    from mattekit.io import read_picture as read_picture
    from mattekit.io import to_pil as to_pil
    from mattekit.io import write_picture as write_picture
    from mattekit.methods.base import Method as Method
    from mattekit.methods.manifold.options import LE as LE
    from mattekit.methods.manifold.options import LLE as LLE
    from mattekit.methods.manifold.options import LTSA as LTSA
    from mattekit.methods.manifold.options import MVU as MVU
    from mattekit.methods.manifold.options import CasISO as CasISO
    from mattekit.methods.manifold.options import ClosedForm as ClosedForm
    from mattekit.methods.manifold.options import CustomEmbedding as CustomEmbedding
    from mattekit.methods.manifold.options import Isomap as Isomap
    from mattekit.methods.transmatting.options import Auto as Auto
    from mattekit.methods.transmatting.options import TransMatting as TransMatting
    from mattekit.pipeline import composite as composite
    from mattekit.pipeline import cutout as cutout
    from mattekit.pipeline import estimate_alpha as estimate_alpha
    from mattekit.pipeline import estimate_background as estimate_background
    from mattekit.pipeline import estimate_foreground as estimate_foreground
    from mattekit.pipeline import make_trimap as make_trimap
    from mattekit.runtime.threads import set_threads as set_threads


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("mattekit.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'mattekit' has no attribute {name!r}")
    return getattr(import_module(f"mattekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
