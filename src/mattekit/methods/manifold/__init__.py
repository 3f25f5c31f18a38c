"""Patch Alignment Manifold Matting (Li et al.): one alignment, and a file for each part model."""
