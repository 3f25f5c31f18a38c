"""Cut hair, fur, glass and smoke out of photographs."""

__version__ = "0.1.0"
