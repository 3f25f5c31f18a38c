"""Trimming a picture to its subject, and centring it on a canvas."""

from mattekit.framing.options import Framing

__all__ = ["Framing"]
