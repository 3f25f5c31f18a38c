"""Write 2-megapixel composites of objects that no training saw: python benchmarks/set_aside.py PULLED RENDERED OUT

PULLED and RENDERED are what `mattekit pull` and `mattekit render --size 1200` wrote from other photographs and another
seed. Each object is mixed in stored values with one of PULLED's photographs, as in Composition-1k. OUT/tight and
OUT/wide differ only in their trimaps, which leave 4 and 24 pixels round all that is mixed.
"""

import argparse
from pathlib import Path

import numpy as np
from composites import mix, shoot

import mattekit
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import list_pictures, read_matte
from mattekit.training.rendering.files import read_render
from mattekit.training.rendering.scenes import layer_of

SIDE, REAL = 1416, 10
MARGINS = {"tight": 4, "wide": 24}


def real_objects(folder):
    """Those whose edges are best trusted."""

    def trust(path):
        alpha = read_matte(path)
        return read_matte(folder / "trust" / path.name)[(alpha > 0.05) & (alpha < 0.95)].mean()

    for path in sorted(list_pictures(folder / "alpha"), key=trust)[-REAL:]:
        colours, alpha = mattekit.read_picture(folder / "image" / path.name).colours, read_matte(path)
        size = [round(length * SIDE / max(alpha.shape)) for length in alpha.shape]
        yield (
            f"real-{path.stem}",
            resize(mattekit.estimate_foreground(colours, alpha), *size),
            resize(alpha, *size),
        )


def rendered_objects(folder):
    for path in sorted(folder.glob("*.npz")):
        layer = layer_of(read_render(path))[:SIDE, :SIDE]
        yield (
            f"rendered-{path.stem}",
            (layer[..., :3] / np.maximum(layer[..., 3:], 1e-3)).clip(0, 1),
            layer[..., 3],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("pulled", "rendered", "out"):
        parser.add_argument(name, type=Path)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    scenes = list_pictures(options.pulled / "image")
    for name, colours, alpha in (*real_objects(options.pulled), *rendered_objects(options.rendered)):
        padding = [((SIDE - length) // 2, (SIDE - length + 1) // 2) for length in alpha.shape]
        colours, alpha = np.pad(colours, [*padding, (0, 0)]), np.pad(alpha, padding)
        behind = resize(mattekit.read_picture(scenes[rng.integers(len(scenes))]).colours, SIDE, SIDE)
        picture = shoot(mix(colours, alpha, behind), rng)
        for kind, margin in MARGINS.items():
            trimap = trimap_of(distance_to(alpha < 0.995) > margin, distance_to(alpha > 0.005) > margin)
            for folder, pixels in (("image", picture), ("alpha", alpha), ("trimap", trimap)):
                (options.out / kind / folder).mkdir(parents=True, exist_ok=True)
                mattekit.write_picture(options.out / kind / folder / f"{name}.png", pixels, depth=8)


if __name__ == "__main__":
    main()
