"""What the tri-tokens and the global guidance give the sheer network: python benchmarks/knockout.py GLASS

Each is replaced by its mean, without training again, so that it no longer says anything about the picture.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
from measuring import heading, row
from network import errors
from onnx import numpy_helper

import mattekit
from mattekit.datasets import open_dataset
from mattekit.methods.transmatting.choosing import whole_features
from mattekit.methods.transmatting.network.config import COMPACT
from mattekit.models.table import SHEER


def without_tokens(weights, context):
    for name, tokens in weights.items():
        if name.endswith("token.tokens"):
            tokens[:] = tokens.mean(axis=0)


def without_guidance(weights, context):
    for stage, pooled in enumerate(np.split(context, np.cumsum(COMPACT.widths)[:-1])):
        for layer in (f"network.fusions.{stage}.gamma", f"network.fusions.{stage}.beta"):
            weights[f"{layer}.bias"] += weights[f"{layer}.weight"] @ pooled
            weights[f"{layer}.weight"][:] = 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glass", type=Path)
    folder = parser.parse_args().glass
    scenes = (example.load() for example in open_dataset(folder))
    context = np.mean([whole_features(each.colours, each.trimap) for each in scenes], axis=0)
    heading("Network", "SAD over the best constant's")
    cases = {"whole": [], "no tri-tokens": [without_tokens], "no global guidance": [without_guidance]}
    for name, changes in cases.items():
        model = onnx.load(SHEER.path)
        weights = {each.name: numpy_helper.to_array(each).copy() for each in model.graph.initializer}
        for change in changes:
            change(weights, context[-sum(COMPACT.widths) :])
        for each in model.graph.initializer:
            each.CopyFrom(numpy_helper.from_array(weights[each.name], each.name))
        with tempfile.TemporaryDirectory() as scratch:
            onnx.save(model, path := Path(scratch, "changed.onnx"))
            ours, theirs, _ = np.sum(list(errors(folder, mattekit.Auto(weights=path)).values()), axis=0)
        row(name, ours / theirs)


if __name__ == "__main__":
    main()
