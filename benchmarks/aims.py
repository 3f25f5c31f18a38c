"""Each of the speed and memory aims, in a minute or so: python benchmarks/aims.py AIM ...

`subject.py --time` has the one that needs IS-Net. Nothing else should run meanwhile.
"""

import argparse
import compileall
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measuring import EXAMPLES, MATTEKIT, heading, peer_alpha, row, run, timed
from scaling import write_case

import mattekit
from mattekit.datasets import open_dataset
from mattekit.io import list_pictures
from mattekit.io.vips import libvips
from mattekit.types import UNKNOWN

PHOTO, TRIMAP, MASK = (EXAMPLES / f"{name}.png" for name in ("photo", "trimap", "mask"))


def seconds_of_each(colours, trimap, repeats):
    """The best times of PyMatting, closed-form and the default, and how far apart the first two are, in 255ths."""
    theirs, peer = timed(peer_alpha, "cf", colours, trimap, repeats=repeats)
    ours, closed_form = timed(mattekit.estimate_alpha, colours, trimap, "closed-form", repeats=repeats)
    auto = timed(mattekit.estimate_alpha, colours, trimap, repeats=repeats)[1]
    return peer, closed_form, auto, 255 * np.abs(ours - theirs)[trimap == UNKNOWN].mean()


def compare(figures):
    peer, *ours, distances = np.transpose(figures)
    heading("Method", "Seconds", "PyMatting cf", "Speed", "Least", "Most")
    for method, seconds in zip(("closed-form", "auto"), ours, strict=True):
        ratios = peer.sum() / seconds.sum(), min(peer / seconds), max(peer / seconds)
        row(method, seconds.mean(), peer.mean(), *(f"{ratio:.1f}×" for ratio in ratios))
    print(
        f"\nclosed-form from PyMatting's, in 255ths: mean {distances.mean():.2f}, worst {distances.max():.2f}"
    )


def half(folder, dataset):
    """closed-form and the default, on the half of a data set that PyMatting does fastest."""
    scenes = [example.load() for example in open_dataset(dataset)]
    seconds_of_each(scenes[0].colours, scenes[0].trimap, 1)  # compile
    scenes.sort(key=lambda scene: timed(peer_alpha, "cf", scene.colours, scene.trimap)[1])
    compare([seconds_of_each(scene.colours, scene.trimap, 3) for scene in scenes[: len(scenes) // 2]])


def small(folder):
    """The same at 0.1 megapixels, with a narrow band."""
    write_case(folder, 0.1, "narrow")
    colours = mattekit.read_picture(folder / "photo.png").colours
    compare([seconds_of_each(colours, mattekit.make_trimap(colours, folder / "trimap.png"), 20)])


def first(folder):
    """A first run, with no kernel compiled, beside PyMatting's first import. The last row converts the models too."""
    run(MATTEKIT, "models", "fetch")
    peer = run(sys.executable, "-c", "import pymatting", NUMBA_CACHE_DIR=f"{folder}/peer").seconds
    cases = {
        "a trimap, closed-form": (["--trimap", TRIMAP, "--method", "closed-form"], {}),
        "a trimap": (["--trimap", TRIMAP], {}),
        "a mask": (["--mask", MASK], {}),
        "no guide": ([], {}),
        "no guide, models downloaded but not converted": ([], {"MATTEKIT_MODELS": f"{folder}/models"}),
    }
    heading("First `cutout`", "Seconds", "PyMatting's first import", "Speed")
    for index, (name, (options, environment)) in enumerate(cases.items()):
        command = MATTEKIT, "cutout", PHOTO, *options, "-o", folder / "cutout.png"
        seconds = run(*command, NUMBA_CACHE_DIR=f"{folder}/{index}", **environment).seconds
        row(name, seconds, peer, f"{peer / seconds:.1f}×")


def file_to_file(photo, output, **guide):
    picture = mattekit.read_picture(photo)
    mattekit.write_picture(output, mattekit.cutout(picture, **guide), like=picture)


def start(folder, photo, trimap):
    """What a new process adds to the functions that do the same."""
    heading("Guide", "Command, s", "GiB", "Functions, s", "Start-up, s")
    output = folder / "cutout.png"
    for name, guide in {"none": {}, "a trimap": {"trimap": trimap}}.items():
        function = timed(partial(file_to_file, photo, output, **guide), repeats=5)[1]
        options = [f"--{option}={path}" for option, path in guide.items()]
        command = min(run(MATTEKIT, "cutout", photo, *options, "-o", output) for _ in range(5))
        row(name, command.seconds, command.gibibytes, function, command.seconds - function)


def batch(folder, photos):
    """A batch of up to 24 pictures with no guide, start-up included, beside warm functions in a loop."""
    (folder / "photos").mkdir()
    pictures = [shutil.copy(path, folder / "photos") for path in list_pictures(Path(photos))[:24]]
    mattekit.cutout(pictures[0])
    decoded = map(mattekit.read_picture, pictures)
    seconds = {
        "`cutout`, on decoded pictures": sum(timed(mattekit.cutout, picture)[1] for picture in decoded),
        "the batch, file to file": run(MATTEKIT, "cutout", folder / "photos", "-o", folder / "out").seconds,
    }
    heading(f"{len(pictures)} pictures", "Seconds", "Pictures a second", "Of the function's rate")
    for name, taken in seconds.items():
        row(name, taken, len(pictures) / taken, f"{next(iter(seconds.values())) / taken:.0%}")


def memory(folder, photo, trimap, megapixels):
    """The command's peak memory on an enlarged picture, with its trimap and with no guide."""
    large = folder / "photo.jpg", folder / "trimap.png"
    for source, target, filter in zip((photo, trimap), large, ("cubic", "nearest"), strict=True):
        image = libvips().Image.new_from_file(source)
        factor = (float(megapixels) * 1e6 / (image.width * image.height)) ** 0.5
        image.resize(factor, kernel=filter).write_to_file(str(target))
    heading(f"{megapixels} megapixels", "Seconds", "GiB")
    for name, options in {"a trimap": ["--trimap", large[1]], "no guide": []}.items():
        done = run(MATTEKIT, "cutout", large[0], *options, "-o", folder / "cutout.png")
        row(name, done.seconds, done.gibibytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    aims = parser.add_subparsers(required=True)
    pair = ["photo", "trimap"]
    for aim, inputs in {
        half: ["dataset"],
        small: [],
        first: [],
        start: pair,
        batch: ["photos"],
        memory: pair,
    }.items():
        command = aims.add_parser(aim.__name__, help=aim.__doc__)
        command.set_defaults(aim=aim)
        for name in inputs:
            command.add_argument(name)
        if aim is memory:
            command.add_argument("--megapixels", default=100)
    options = vars(parser.parse_args())
    compileall.compile_dir(
        Path(mattekit.__file__).parent, quiet=2
    )  # as pip does, which a checkout has not had
    with tempfile.TemporaryDirectory() as folder:
        options.pop("aim")(Path(folder), **options)


if __name__ == "__main__":
    main()
