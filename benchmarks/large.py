"""Error, time and memory of the command on large pictures: python benchmarks/large.py DATASET [NAME …]

Each picture is enlarged (bicubic) to 24 megapixels, and mirrored 5×5 so that hair keeps its size. The error
ratio is the mean error per unknown pixel over the same figure for the picture as it came.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measuring import MATTEKIT, heading, mirrored, row, run

import mattekit
from mattekit.datasets import open_dataset
from mattekit.io import read_matte
from mattekit.types import UNKNOWN


def enlarged(scene, megapixels):
    factor = (megapixels * 1e6 / scene.alpha.size) ** 0.5
    size = [round(factor * length) for length in scene.alpha.shape[::-1]]
    colours, alpha = (cv2.resize(a, size, interpolation=cv2.INTER_CUBIC).clip(0, 1) for a in scene[:2])
    return colours, alpha, cv2.resize(scene.trimap, size, interpolation=cv2.INTER_NEAREST_EXACT)


def tiled(scene):
    return [mirrored(array, *(5 * length for length in scene.alpha.shape)) for array in scene[:3]]


CASES = {
    "auto, enlarged to 24 MP": ("auto", lambda scene: enlarged(scene, 24)),
    "auto, mirrored 5×5": ("auto", tiled),
    "closed-form, enlarged to 11 MP": ("closed-form", lambda scene: enlarged(scene, 11)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("names", nargs="*", help="pictures to use; all by default")
    options = parser.parse_args()
    heading("Picture", "Case", "Unknown MP", "Error ratio", "Seconds", "GiB")
    with tempfile.TemporaryDirectory() as folder:
        photo, guide, output = (Path(folder, f"{name}.png") for name in ("photo", "trimap", "cutout"))
        for example in open_dataset(options.dataset):
            if options.names and example.name not in options.names:
                continue
            scene = example.load()
            for case, (method, make) in CASES.items():
                small = mattekit.estimate_alpha(scene.colours, scene.trimap, method)
                small_error = np.abs(small - scene.alpha)[scene.trimap == UNKNOWN].mean()
                colours, truth, trimap = make(scene)
                mattekit.write_picture(photo, colours, depth=8)
                mattekit.write_picture(guide, trimap)
                done = run(MATTEKIT, "cutout", photo, "--trimap", guide, "-o", output, "--method", method)
                errors = np.abs(read_matte(output) - truth)[trimap == UNKNOWN]
                row(
                    example.name,
                    case,
                    errors.size / 1e6,
                    errors.mean() / small_error,
                    done.seconds,
                    done.gibibytes,
                )


if __name__ == "__main__":
    main()
