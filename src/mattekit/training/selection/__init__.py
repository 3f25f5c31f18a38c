"""Labelling and training for the two networks that select: the subject finder and the edge network."""
