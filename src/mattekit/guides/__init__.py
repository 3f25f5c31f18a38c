"""Guides say what to cut out. Each acts on the selection so far, and the last leaves the trimap.

Making them loads nothing heavy, so wrong usage is refused at once.
"""

from mattekit.guides.base import Selection
from mattekit.guides.cache import PictureCache
from mattekit.guides.combining import GuideOptions, Guides

__all__ = ["GuideOptions", "Guides", "PictureCache", "Selection"]
