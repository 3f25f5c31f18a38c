"""Manes, tangles and combed hair, drawn strand by strand."""

import cv2
import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, draw, paint, thicken
from mattekit.training.generator.shapes import Body, along, curves, grow, main_body, ramp, wiggle
from mattekit.training.generator.solids import add_part
from mattekit.training.generator.stage import Field, Points, Stage, blur


def hair(stage: Stage) -> None:
    body = main_body(stage, angular=0)
    texture = materials.smooth_surface(stage, materials.any_colour(stage))
    if stage.chance(0.15):
        dye = np.clip(2 * stage.swell(stage.length(70, 200)), 0, 1)
        texture = materials.mix(texture, materials.smooth_surface(stage, materials.any_colour(stage)), dye)
    streaks = stage.noise(
        stage.length(1, 3), stretch=15, angle=float(np.angle(body.normals[body.sites(stage, 1)[0]]))
    )
    paint(
        stage.layer, body.cover, texture, np.exp(stage.uniform(0.03, 0.2) * streaks) * stage.uniform(0.75, 1)
    )
    brush = Brush(texture)
    style = stage.choose({_combed: 36, _mane: 30, _tangle: 34})
    guides = style(stage, brush, body)
    if stage.chance(0.6):
        thicken(stage, texture, stage.length(2.5, 9))
    if stage.chance(0.5):
        _haze(stage, brush, guides)
    _flyaways(stage, brush, guides)
    if stage.chance(0.4):
        _light_thin_parts(stage)
    if style is _tangle and stage.chance(0.25):  # another head of hair, in front
        _tangle(stage, Brush(materials.smooth_surface(stage, materials.any_colour(stage))), body, 0.3)
    if stage.chance(0.25):
        add_part(stage, body)
    if stage.chance(0.25):  # people seldom trust that a mane is opaque
        stage.doubt |= (stage.layer[..., 3] > 0.5) & (blur(body.cover, stage.length(5, 25)) < 0.9)


def _stand_out(stage: Stage, body: Body, count: int, length: float, k: int) -> tuple[Points, Field]:
    """Roots within a body, and n×k headings that leave it and fall to one side."""
    sites = body.sites(stage, count)
    roots = body.outline[sites] - body.normals[sites] * stage.uniforms(2, 0.35 * length, count)
    wind = body.normals[sites].mean() * np.exp(1j * stage.uniform(-2, 2))
    wind = complex(wind * stage.uniform(0, 2) / (abs(wind) + 1e-3))
    return roots, np.angle(body.normals[sites, None] + wind * (0.3 + ramp(k)))


def _tangle(stage: Stage, brush: Brush, body: Body, fullness: float = 1) -> Points:
    """Strands that each go their own way: opaque by their number near the body, thinning outwards."""
    length, width, k = stage.length(60, 230), stage.length(0.3, 1.1), 16
    count = int(fullness * len(body.visible) * min(stage.spread(1.5, 6) / width, 6)) + 1
    roots, headings = _stand_out(stage, body, count, length, k)
    lengths = length * stage.uniforms(stage.uniform(0.25, 0.7), 1, count)
    lengths *= np.exp(stage.uniform(0, 0.3) * stage.read(stage.swell(stage.length(20, 80)), roots))
    currents = stage.uniform(0.1, 0.6) * stage.swell(stage.length(30, 120))
    headings += stage.read(currents, grow(roots, headings, lengths))
    unruly = stage.spread(0.08, 0.45) * np.exp(0.5 * stage.normals(count, 1))
    headings += unruly * (
        wiggle(stage, count, k, stage.spread(2.5, 8)) + 2 * stage.normals(count, 1) * ramp(k) ** 2
    )
    paths = grow(roots, headings, lengths)
    widths = width * stage.uniforms(0.6, 1.25, count, 1) * (1 - stage.uniform(0, 0.7) * ramp(k) ** 3)
    widths[:, 0] = 0
    draw(
        stage,
        brush,
        paths,
        widths,
        _sheen(stage, count, k) * _glints(stage, count, k),
        _strand_tints(stage, count),
    )
    return paths[:50]


def _strand_tints(stage: Stage, count: int) -> Field:
    return materials.tints(stage, count, stage.spread(0.1, 0.4))


def _glints(stage: Stage, count: int, k: int) -> Field:
    """Short stretches of single strands that flash in the light."""
    return 1 + stage.uniform(0, 1.5) * np.maximum(stage.normals(count, k) - 1.4, 0)


def _mane(stage: Stage, brush: Brush, body: Body) -> Points:
    """Locks that stand out from a body, wave, and curl at the tips."""
    length = stage.length(60, 220)
    count, k = max(int(len(body.visible) / stage.length(2, 6)), 4), 20
    roots, headings = _stand_out(stage, body, count, length, k)
    period = stage.spread(3, 10)
    headings += stage.uniform(0.05, 0.45) * (wiggle(stage, count, k, period) + wiggle(stage, 1, k, period))
    headings += stage.uniform(0, 1.3) * stage.normals(count, 1) * ramp(k) ** 3
    return _locks(stage, brush, grow(roots, headings, length * stage.uniforms(0.55, 1.2, count)))


def _combed(stage: Stage, brush: Brush, body: Body) -> Points:
    """Locks that lie along a body's outline, and lift from it here and there."""
    length, k = min(stage.length(110, 320), len(body.outline) / 2), 20
    count = max(int(len(body.visible) / stage.length(4, 9)), 4)
    steps = (ramp(k) - 0.5) * length * stage.choose({-1: 1, 1: 1})
    sites = (body.sites(stage, count)[:, None] + steps.astype(np.intp)) % len(body.outline)
    depths = np.sort(stage.uniforms(0, 1, count, 1) ** 2, axis=0) * min(60 * stage.zoom, length / 3)
    lift = stage.length(7, 85) * (np.abs(stage.normals(count, 1)) * ramp(k) ** stage.uniform(1, 2))
    lift += stage.length(0.5, 5) * wiggle(stage, count, k, stage.spread(2.5, 8))
    paths = body.outline[sites] + body.normals[sites] * (lift - depths - 2)
    for _ in range(2):
        paths[:, 1:-1] = (paths[:, :-2] + paths[:, 1:-1] + paths[:, 2:]) / 3
    return _locks(stage, brush, paths)


def _sheen(stage: Stage, count: int, k: int) -> Field:
    """Light and shade along locks: bands that they share, and their own."""
    bands = stage.uniform(0, 0.15) * wiggle(stage, 1, k, 4) + stage.spread(0.05, 0.3) * wiggle(
        stage, count, k, 6
    )
    return np.exp(bands + stage.uniform(-0.2, 0.35) * (ramp(k) - 0.5))


def _locks(stage: Stage, brush: Brush, guides: Points) -> Points:
    """Strands that keep to their lock's path, gathering or fraying towards the tip. Returns the guides."""
    locks, k = guides.shape
    steps, girth, width = ramp(k), stage.length(2.5, 9), stage.length(0.22, 0.9)
    sheen = _sheen(stage, locks, k)
    if stage.chance(0.5):  # the mass of strands within a lock, which no light passes
        core = girth * stage.uniform(1, 2.6) * np.clip(1 - steps / stage.uniform(0.5, 0.95), 0, 1) ** 0.7
        draw(stage, brush, guides, core * np.minimum(8 * steps, 1), 0.8 * sheen, np.ones(3))
    count = locks * int(np.clip(stage.spread(1.2, 3.5) * girth / width, 8, 26))
    lock = np.sort(stage.rng.integers(locks, size=count))
    flare = 1 + (stage.spread(0.3, 2.5) * np.exp(0.4 * stage.normals(locks, 1)) - 1) * steps
    paths = guides[lock] + girth * 0.7 * stage.scatter(count, 1) * flare[lock]
    fray = stage.length(1, 9) * np.exp(0.7 * stage.normals(count, 1)) * stage.scatter(count, 1)
    paths += fray * steps**2 + stage.length(0.3, 2) * stage.scatter(count, 1) * wiggle(stage, count, k, 4)
    ends = stage.uniforms(stage.uniform(0.4, 0.9), 1, count, 1)
    widths = width * stage.uniforms(0.5, 1.4, count, 1) * np.clip((ends - steps) * stage.spread(2, 12), 0, 1)
    widths[:, 0] = 0
    draw(stage, brush, paths, widths, sheen[lock] * _glints(stage, count, k), _strand_tints(stage, count))
    return guides


def _haze(stage: Stage, brush: Brush, guides: Points) -> None:
    """Hairs too fine to see one by one, which stray from the locks and veil the background."""
    count, k = stage.count(150, 600), guides.shape[1]
    paths = guides[stage.rng.integers(len(guides), size=count)]
    paths = paths + (paths - paths[:, :1]) * stage.uniforms(0, 0.35, count, 1)
    paths += stage.length(6, 30) * stage.scatter(count, 1) * (0.25 + ramp(k))
    paths += stage.length(1, 6) * stage.scatter(count, 1) * wiggle(stage, count, k, 5)
    widths = stage.length(0.08, 0.35) * stage.uniforms(0.4, 1.5, count, 1) * np.minimum(3 - 3 * ramp(k), 1)
    draw(stage, brush, paths, widths, _sheen(stage, count, k), _strand_tints(stage, count))


def _light_thin_parts(stage: Stage) -> None:
    """Light gets into sparse hair and pales it, so its colour is not that of the known foreground."""
    sparse = np.clip(1.5 * (1 - blur(stage.layer[..., 3].copy(), stage.length(5, 20))), 0, 1)
    glow = np.diag([*np.exp(stage.uniform(-0.3, 0.5) + 0.1 * stage.normals(3)), 1]) - np.eye(4)
    glow[:3, 3] = stage.uniform(0, 0.12)
    stage.layer += sparse[..., None] * cv2.transform(stage.layer, glow)


def _flyaways(stage: Stage, brush: Brush, guides: Points) -> None:
    """Single faint hairs that leave the locks and catch the light."""
    count, k = int(len(guides) * stage.spread(0.2, 4)) + 1, 20
    roots, angles = along(
        guides, stage.rng.integers(len(guides), size=count), stage.uniforms(0.1, 0.9, count)
    )
    lengths = stage.length(40, 140) * stage.uniforms(0.3, 1.4, count)
    paths = curves(stage, roots, angles + 0.4 * stage.normals(count), lengths, stage.uniform(0.6, 2.2), k)
    widths = stage.length(0.12, 0.65) * stage.uniforms(0.4, 1.4, count, 1) * np.minimum(4 - 4 * ramp(k), 1)
    shades = stage.uniform(0.85, 1.4) * _sheen(stage, count, k) * _glints(stage, count, k)
    draw(stage, brush, paths, widths, shades, materials.tints(stage, count, 0.2))
