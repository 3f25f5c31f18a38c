"""ONNX graphs for the hub's models, built from their weights, so that running them needs no torch."""
