"""Time and peak memory from 0.1 to 24 megapixels: python benchmarks/scaling.py [sizes] [methods] [steps]

The picture is the example's head and shoulders, to which nothing was tuned, mirrored until it has each size.
Every figure comes from a process of its own, and its memory includes Python and the libraries.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measuring import EXAMPLES, MATTEKIT, PEER_SCRIPT, heading, mirrored, peer_alpha, row, run, timed

import mattekit
from mattekit.imaging.resampling import distance_to
from mattekit.io import read_matte
from mattekit.methods import METHODS

BANDS = {"narrow": 5, "wide": 24, "nearly all": 75}  # pixels each side of the outline
SIZES = {"narrow": (0.1, 1, 10, 24), "wide": (0.1, 1, 10), "nearly all": (0.1, 1, 10)}
PEER_LIMIT = 1  # megapixels; it takes minutes at 10 and fails at 11
_CELL = np.s_[:272, 24:392]


def write_case(folder, megapixels, band):
    height = round((0.74e6 * megapixels) ** 0.5)
    size = height, round(1e6 * megapixels / height)
    mask = read_matte(EXAMPLES / "mask.png")[_CELL] > 0.5
    trimap = np.select([distance_to(~mask) > BANDS[band], distance_to(mask) > BANDS[band]], [255, 0], 128)
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours[_CELL]
    arrays = {"photo": colours, "trimap": trimap.astype(np.uint8), "mask": mask.astype(np.float32)}
    for name, array in arrays.items():
        mattekit.write_picture(folder / f"{name}.png", mirrored(array, *size), depth=8)
    return np.mean(mirrored(trimap, *size) == 128)


def time_function(folder, method):
    colours = mattekit.read_picture(folder / "photo.png").colours
    trimap = mattekit.make_trimap(colours, folder / "trimap.png")
    function = (
        partial(peer_alpha, "cf") if method == "peer" else partial(mattekit.estimate_alpha, method=method)
    )
    function(colours[:272:4, :368:4], trimap[:272:4, :368:4])
    print(timed(function, colours, trimap, repeats=3 if trimap.size < 5e5 else 1)[1])


def function_cost(folder, method):
    done = run(sys.executable, __file__, "--child", folder, method)
    return float(done.output), done.gibibytes


def described(seconds, gibibytes, *_):
    return f"{seconds:.3g} s, {gibibytes:.2f} GiB"


def sizes(folder):
    """The function and the command, for each size and kind of trimap."""
    heading("MP", "Trimap (unknown)", "auto", "closed-form", "PyMatting cf", "`cutout`", "PyMatting's script")
    photo, trimap, output = (folder / f"{name}.png" for name in ("photo", "trimap", "cutout"))
    for band, band_sizes in SIZES.items():
        for megapixels in band_sizes:
            unknown, peer = write_case(folder, megapixels, band), megapixels <= PEER_LIMIT
            row(
                f"{megapixels:g}",
                f"{band} ({unknown:.0%})",
                *(described(*function_cost(folder, method)) for method in ("auto", "closed-form")),
                described(*function_cost(folder, "peer")) if peer else "",
                described(*run(MATTEKIT, "cutout", photo, "--trimap", trimap, "-o", output)),
                described(*run(*PEER_SCRIPT, photo, trimap, output)) if peer else "",
            )


def methods(folder):
    """What ten times the pixels costs each method."""
    costs = {method: [] for method in METHODS}
    for megapixels in (1, 10):
        write_case(folder, megapixels, "narrow")
        for method in METHODS:
            costs[method].append(function_cost(folder, method))
    heading("Method", "1 MP", "10 MP", "Time ratio", "Memory ratio")
    for method, (small, large) in costs.items():
        row(method, described(*small), described(*large), *np.divide(large, small))


def steps(folder):
    """The matte beside everything around it."""
    heading("MP", "Read", "Trimap guide", "Mask guide", "auto", "closed-form", "Colours", "Write PNG")
    for megapixels in (0.1, 1, 12):
        write_case(folder, megapixels, "narrow")
        best = partial(timed, repeats=2)
        picture, reading = best(mattekit.read_picture, folder / "photo.png")
        trimap, guiding = best(mattekit.make_trimap, picture, folder / "trimap.png")
        masking = best(partial(mattekit.make_trimap, mask=folder / "mask.png"), picture)[1]
        alpha, auto = best(mattekit.estimate_alpha, picture, trimap)
        closed_form = best(mattekit.estimate_alpha, picture, trimap, "closed-form")[1]
        colours, colouring = best(mattekit.estimate_foreground, picture, alpha)
        writing = best(
            partial(mattekit.write_picture, like=picture), folder / "cutout.png", np.dstack([colours, alpha])
        )[1]
        row(f"{megapixels:g}", reading, guiding, masking, auto, closed_form, colouring, writing)


def main():
    tables = {table.__name__: table for table in (sizes, methods, steps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return time_function(Path(options.child[0]), options.child[1])
    with tempfile.TemporaryDirectory() as folder:
        for name in options.tables or tables:
            tables[name](Path(folder))


if __name__ == "__main__":
    main()
