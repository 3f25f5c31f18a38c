"""A mixed folder beside PyMatting in two processes, locally and on Dask: python benchmarks/batch.py DATASET"""

import argparse
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import distributed
import numpy as np
from measuring import MATTEKIT, heading, row, run

from mattekit.datasets import open_dataset
from mattekit.imaging.resampling import resize
from mattekit.io import read_samples, write_picture

PROCESSES = 2
PEER = """
import pathlib, sys, pymatting
root, share, shares = pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
for photo in sorted((root / "photos").iterdir())[share::shares]:
    name = photo.stem + ".png"
    pymatting.cutout(str(photo), str(root / "trimaps" / name), str(root / "peer" / name))
"""


def write_mixed(root, examples, count):
    """The data set's pictures at three sizes, mirrored or not, as PNG and JPEG."""
    for folder in ("photos", "trimaps", "peer"):
        (root / folder).mkdir(parents=True)
    random = np.random.default_rng(0)
    for index in range(count):
        example = examples[index % len(examples)]
        photo, trimap = (read_samples(path).pixels for path in (example.image, example.trimap))
        scale, step = random.choice([0.5, 0.75, 1]), random.choice([1, -1])
        size = [round(side * scale) for side in photo.shape[:2]]
        grey = resize(trimap[..., 0] / 255, *size)[:, ::step]
        write_picture(
            root / f"photos/{index}.{random.choice(['png', 'jpg'])}",
            resize(photo[..., :3] / 255, *size)[:, ::step],
        )
        write_picture(root / f"trimaps/{index}.png", np.select([grey > 0.999, grey > 0.001], [1, 0.5]))


def peer_seconds(root):
    start = time.perf_counter()
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", PEER, root, str(share), str(PROCESSES)], stdout=subprocess.DEVNULL
        )
        for share in range(PROCESSES)
    ]
    if any([process.wait() for process in processes]):  # noqa: C419 (wait for all)
        raise RuntimeError("PyMatting failed")
    return time.perf_counter() - start


def command(root, output, *options):
    return MATTEKIT, "cutout", root / "photos", "--trimap", root / "trimaps", "-o", root / output, *options


def local_and_dask_seconds(root, method):
    """Both from cold workers, into empty folders."""
    for output in (method, "dask"):
        shutil.rmtree(root / output, ignore_errors=True)
    local = run(*command(root, method, "--method", method, "--jobs", PROCESSES))
    with (
        mock.patch.dict(os.environ),  # Dask's nanny sets variables that would slow later local runs
        distributed.LocalCluster(
            n_workers=PROCESSES, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
        ) as cluster,
    ):  # fmt: skip
        dask = run(*command(root, "dask", "--method", method, "--scheduler", cluster.scheduler_address))
    return local.seconds, dask.seconds


def seconds_to_first_of_many(root, count):
    small = np.random.default_rng(0).random((32, 32, 3))
    trimap = np.tile(np.repeat([0, 0.5, 0.5, 1], 8), (32, 1))
    for folder, pixels in (("photos", small), ("trimaps", trimap)):
        (root / folder).mkdir(parents=True)
        write_picture(root / folder / "0.png", pixels)
        for index in range(1, count):
            os.link(root / folder / "0.png", root / folder / f"{index}.png")
    start = time.perf_counter()
    with subprocess.Popen(
        command(root, "out", "--json", "-"), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
        process.terminate()
    if b'"done"' not in line:
        raise RuntimeError(f"the first picture failed: {line}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--methods", nargs="+", default=["closed-form", "auto"])
    options = parser.parse_args()
    examples, count = open_dataset(options.dataset), options.count
    with tempfile.TemporaryDirectory() as folder:
        warm, root = Path(folder, "warm"), Path(folder, "mixed")
        write_mixed(warm, examples, 1)
        write_mixed(root, examples, count)
        peer_seconds(warm)  # fill both sides' caches of compiled code
        peer = peer_seconds(root)

        heading(f"{count} mixed pictures", "Seconds", "Pictures a second", "Speed", "Of local")
        row(f"PyMatting, {PROCESSES} processes", peer, count / peer, "", "")
        for method in options.methods:
            run(*command(warm, method, "--method", method))
            rounds = [local_and_dask_seconds(root, method) for _ in range(options.rounds)]
            local, dask = np.median(rounds, axis=0)
            row(method, local, count / local, f"{peer / local:.1f}×", "")
            row(f"{method} on Dask", dask, count / dask, f"{peer / dask:.1f}×", f"{local / dask:.0%}")
        row(
            "the same again, all up to date",
            run(*command(root, method, "--method", method)).seconds,
            "",
            "",
            "",
        )
        row(
            "10,000 small pictures, to the first output",
            seconds_to_first_of_many(Path(folder, "many"), 10_000),
            "",
            "",
            "",
        )


if __name__ == "__main__":
    main()
