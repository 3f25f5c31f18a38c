"""Cut hair, fur, glass and smoke out of photographs.

Every name in `__init__.pyi` is imported on first use, so that `import mattekit` loads nothing heavy.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
