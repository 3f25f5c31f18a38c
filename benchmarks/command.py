"""The whole command beside PyMatting's script, warm and on its first run: python benchmarks/command.py DATASET"""

import argparse
import sys
import tempfile

import numpy as np
from measuring import MATTEKIT, PEER_SCRIPT, heading, row, run

from mattekit.datasets import open_dataset


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    examples = open_dataset(parser.parse_args().dataset)
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/cutout.png"

        def ours(example, method, **environment):
            arguments = example.image, "--trimap", example.trimap, "-o", output, "--method", method
            return run(MATTEKIT, "cutout", *arguments, **environment).seconds

        def times(example):
            peer = run(*PEER_SCRIPT, example.image, example.trimap, output).seconds
            return peer, ours(example, "auto"), ours(example, "closed-form")

        times(examples[0])  # fill the caches
        peer, *warm = np.mean([times(example) for example in examples], axis=0)
        first_import = run(sys.executable, "-c", "import pymatting", NUMBA_CACHE_DIR=f"{folder}/peer").seconds
        heading("Seconds", "mattekit", "PyMatting", "Speed")
        for method, seconds in zip(("auto", "closed-form"), warm, strict=True):
            row(f"`cutout`, {method}, warm", seconds, peer, f"{peer / seconds:.1f}×")
            first = ours(examples[0], method, NUMBA_CACHE_DIR=f"{folder}/{method}")
            row(
                f"`cutout`, {method}, first run; PyMatting's first import",
                first,
                first_import,
                f"{first_import / first:.1f}×",
            )
        row("`--help`", np.median([run(MATTEKIT, "--help").seconds for _ in range(5)]), "", "")


if __name__ == "__main__":
    main()
