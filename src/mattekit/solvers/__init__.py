"""Numerics: minimise a quadratic energy over the unknown pixels of a picture."""
