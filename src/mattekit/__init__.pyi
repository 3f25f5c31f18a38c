"""The public names. `__init__.py` reads this file, as editors and type checkers do."""

from . import metrics as metrics
from . import notices as notices
from .batch.folder import process_folder as process_folder
from .batch.run import Outcome as Outcome
from .errors import InputError as InputError
from .errors import MattingError as MattingError
from .errors import OptionError as OptionError
from .errors import OutputError as OutputError
from .errors import UnavailableError as UnavailableError
from .io import Picture as Picture
from .io import read_picture as read_picture
from .io import to_pil as to_pil
from .io import write_picture as write_picture
from .methods.base import Method as Method
from .methods.manifold.options import LE as LE
from .methods.manifold.options import LLE as LLE
from .methods.manifold.options import LTSA as LTSA
from .methods.manifold.options import MVU as MVU
from .methods.manifold.options import CasISO as CasISO
from .methods.manifold.options import ClosedForm as ClosedForm
from .methods.manifold.options import CustomEmbedding as CustomEmbedding
from .methods.manifold.options import Isomap as Isomap
from .methods.transmatting.options import Auto as Auto
from .methods.transmatting.options import TransMatting as TransMatting
from .pipeline import composite as composite
from .pipeline import cutout as cutout
from .pipeline import estimate_alpha as estimate_alpha
from .pipeline import estimate_background as estimate_background
from .pipeline import estimate_foreground as estimate_foreground
from .pipeline import frame as frame
from .pipeline import make_trimap as make_trimap
from .runtime.threads import set_threads as set_threads

__version__: str
