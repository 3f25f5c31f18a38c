"""The colours and surfaces of things."""

import colorsys

import cv2
import numpy as np

from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.types import Floats


def hsv(hue: float, saturation: float, value: float) -> Floats:
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value), np.float32)


def any_colour(stage: Stage) -> Floats:
    """Vivid, earthy, grey, or nearly the background's own."""
    match stage.choose({"vivid": 28, "earthy": 36, "grey": 19, "camouflage": 17}):
        case "vivid":
            return hsv(stage.uniform(0, 1), stage.uniform(0.3, 0.95), stage.uniform(0.2, 0.95))
        case "earthy":
            return hsv(stage.uniform(0, 0.14), stage.uniform(0.25, 0.95), stage.uniform(0.15, 0.95))
        case "grey":
            return hsv(stage.uniform(0, 1), stage.uniform(0, 0.2), stage.uniform(0.03, 1))
    behind = stage.read(stage.background, np.array(stage.place()))
    return np.clip(behind * stage.spread(0.7, 1.4) + 0.04 * stage.normals(3), 0.02, 1)


def flat(stage: Stage, colour: Floats) -> Field:
    return cv2.merge([stage.ones * channel for channel in colour])


def mix(first: Field, second: Field, share: Field) -> Field:
    """`first` where `share` is 0 and `second` where it is 1."""
    return cv2.blendLinear(first, second, 1 - share, share)


def lit(texture: Field, light: Field) -> Field:
    return texture * cv2.cvtColor(light, cv2.COLOR_GRAY2RGB)


def highlights(stage: Stage, texture: Field) -> Field:
    """A glossy surface: some of it mirrors the lamp."""
    glare = stage.noise(stage.length(2, 14), stretch=stage.spread(1, 3)) - stage.uniform(0.6, 1.6)
    share = np.clip(glare * stage.spread(0.3, 1.5), 0, stage.uniform(0.3, 0.9))
    return mix(texture, np.full_like(texture, stage.uniform(0.7, 1)), share)


def smooth_surface(stage: Stage, colour: Floats) -> Field:
    """One colour drifting towards another, unevenly lit."""
    cells = int(stage.size / stage.length(35, 170)) + 2
    drift = stage.spread(0.015, 0.11) * stage.normals(cells, cells, 3)
    light = stage.uniform(0.06, 0.33) * stage.normals(cells, cells, 1)
    coarse = colour * np.exp(drift + light)
    return np.maximum(cv2.resize(coarse, stage.ones.shape, interpolation=cv2.INTER_CUBIC), 0)


def photo_surface(stage: Stage, colour: Floats) -> Field:
    """A photograph in its own colours, or dyed."""
    photo = stage.photos.crop(stage.rng, stage.size, stage.length(0.6, 1.5))
    if stage.chance(0.45):
        return photo
    mean, contrast = np.array(cv2.mean(photo)[:3]) + 0.05, stage.uniform(0.3, 1)
    return cv2.transform(photo, np.column_stack([np.diag(contrast * colour / mean), (1 - contrast) * colour]))


def pattern(stage: Stage) -> Field:
    """Blotches, spots or stripes in 0..1: edges in the colour that are not edges in the matte."""
    grain = stage.length(4, 60)
    if stage.chance(0.3):
        along = (stage.grid() * complex(np.exp(1j * stage.angle()))).real
        level = np.sin(along * (3 / grain) + stage.uniform(0, 1.5) * stage.swell(80))
    else:
        level = stage.noise(grain, fractal=grain > 20 and stage.chance(0.5), stretch=stage.spread(1, 3))
    return np.clip((level - stage.uniform(0, 1)) * (grain * stage.spread(0.1, 0.8)), 0, 1)


def surface(stage: Stage, colour: Floats | None = None) -> Field:
    """Any material."""
    colour = any_colour(stage) if colour is None else colour
    if stage.chance(0.5):
        return photo_surface(stage, colour)
    texture = smooth_surface(stage, colour)
    if stage.chance(0.4):
        texture = mix(texture, smooth_surface(stage, any_colour(stage)), pattern(stage))
    return highlights(stage, texture) if stage.chance(0.1) else texture


def grain(stage: Stage) -> Field:
    """The fine light and shade of weave, felt or wood."""
    bumps = stage.noise(stage.length(0.8, 4), stretch=stage.spread(1, 5))
    return np.exp(stage.spread(0.025, 0.25) * bumps)


def roundness(stage: Stage, cover: Field) -> Field:
    """The shading of a rounded thing: a dark or lit rim, and one side towards the light."""
    radius = stage.length(1.5, 14)
    height = blur(cover, radius)
    rim = stage.uniform(-1.5, 0) if stage.chance(0.75) else stage.uniform(0, 1.2)
    towards_x, towards_y = (0.8 * radius * stage.normals(2)).tolist()
    slope = np.array([[0, -towards_y, 0], [-towards_x, -2 * rim, towards_x], [0, towards_y, 0]]) / 2
    return np.exp(cv2.filter2D(height, -1, slope, delta=rim))


def tints(stage: Stage, count: int, variety: float) -> Floats:
    """Factors near 1 that tell strokes apart, mostly in brightness."""
    return np.exp(variety * (stage.normals(count, 1) + 0.25 * stage.normals(count, 3)))
