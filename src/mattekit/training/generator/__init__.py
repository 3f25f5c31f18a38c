"""Training scenes with exact mattes: procedural foregrounds over photographs."""

from mattekit.training.generator.scenes import KINDS, Generator, Sample

__all__ = ["KINDS", "Generator", "Sample"]
