"""What stands behind the subject."""

import cv2
import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.camera import defocus
from mattekit.training.generator.fur import fur
from mattekit.training.generator.hair import hair
from mattekit.training.generator.solids import foliage
from mattekit.training.generator.stage import Field, Stage, blur

# Before a plain backdrop the picture shows exactly what alpha recomposes it in an editor, which mixes stored
# values. Closed-form finds that alpha too, and the network should leave it alone.
_LINEAR_ON_PLAIN = 0.1


def make_background(stage: Stage, *, crisp: bool) -> Field:
    """A backdrop or a photograph. A `crisp` one mostly keeps its focus and its blacks, so that haze shows."""
    if stage.chance(0.05 if crisp else 0.2):
        stage.linear = _LINEAR_ON_PLAIN
        return backdrop(stage)
    in_focus = stage.chance(0.88 if crisp else 0.4)
    scale = stage.spread(0.38 if crisp else 0.6, 1.25) if in_focus else stage.spread(0.8, 3)
    picture = stage.photos.crop(stage.rng, stage.size, scale * max(stage.size / 384, 1))
    if stage.chance(0.3 if crisp else 0.65):
        picture = _regrade(stage, picture)
    if stage.chance(0.07):
        picture = _print_on(stage, picture)
    elif stage.chance(0.06):  # strands and leaves that belong to the background
        clutter = Stage(stage.rng, stage.photos, stage.size)
        clutter.background = picture
        stage.choose({foliage: 3, fur: 1, hair: 1})(clutter)
        picture = blur(clutter.layer[..., :3] + materials.lit(picture, 1 - clutter.layer[..., 3]), 0.7)
    elif stage.chance(0.04):  # or else a procedural look would give the foreground away
        stage.background = picture
        picture = blur(materials.lit(materials.surface(stage), materials.grain(stage)), 0.6)
    if not in_focus:
        radius = stage.spread(1, 7)
        picture = (
            defocus(picture, radius) if radius < 4 and stage.chance(0.4) else blur(picture, 0.7 * radius)
        )
    return np.clip(picture, 0, 1)


def backdrop(stage: Stage) -> Field:
    """Paper, a wall or a screen."""
    match stage.choose({"white": 25, "screen": 20, "black": 10, "any": 45}):
        case "white":
            colour = materials.hsv(stage.uniform(0, 1), stage.uniform(0, 0.06), stage.uniform(0.8, 1.05))
        case "screen":
            colour = materials.hsv(
                stage.choose({0.35: 2, 0.6: 1}), stage.uniform(0.5, 1), stage.uniform(0.4, 0.9)
            )
        case "black":
            colour = stage.uniforms(0, 0.05, 3)
        case _:
            colour = materials.hsv(stage.uniform(0, 1), stage.uniform(0, 0.7), stage.uniform(0.15, 0.9))
    light = np.exp(stage.spread(0.005, 0.2) * stage.swell(stage.length(100, 300)))
    return np.clip(materials.lit(materials.flat(stage, colour), light), 0, 1)


def _print_on(stage: Stage, picture: Field) -> Field:
    """The flat colours, rules and lettering of signs, posters and furniture."""
    sheet = cv2.convertScaleAbs(picture, alpha=255)
    for _ in range(stage.count(3, 14)):
        ink = stage.uniforms(0, 255, 3) if stage.chance(0.5) else np.full(3, 255 * stage.count(0, 2) / 2)
        start, end = stage.rng.integers(-stage.size // 4, stage.size * 5 // 4, (2, 2)).tolist()
        match stage.choose({"panel": 2, "rule": 3, "words": 3}):
            case "panel":
                cv2.rectangle(sheet, start, end, ink.tolist(), cv2.FILLED)
            case "rule":
                cv2.line(sheet, start, end, ink.tolist(), stage.count(1, 8), cv2.LINE_AA)
            case _:
                words = "".join(map(chr, stage.rng.integers(ord("A"), ord("z"), 12)))
                font, height, weight = cv2.FONT_HERSHEY_SIMPLEX, stage.spread(0.4, 2), stage.count(1, 3)
                cv2.putText(sheet, words, start, font, height, ink.tolist(), weight, cv2.LINE_AA)
    return blur(sheet / np.float32(255), 0.5)


def _regrade(stage: Stage, photo: Field) -> Field:
    """Change the hue, saturation, contrast and exposure."""
    hue = np.eye(3)[stage.rng.permutation(3)] if stage.chance(0.3) else np.eye(3)
    saturation, contrast = stage.uniform(0.4, 1.25), stage.uniform(0.55, 1.2)
    gain = stage.uniform(0.6, 1.25) * np.exp(0.1 * stage.normals(3, 1))
    matrix = contrast * (saturation * hue + (1 - saturation) / 3)
    offset = (1 - contrast) * np.array(cv2.mean(photo)[:3])
    return np.clip(cv2.transform(photo, gain * np.column_stack([matrix, offset])), 0, 1)
