"""Things that are seen through: meshes, cloth, plastic, glass and drops."""

import math

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, behind, draw, paint
from mattekit.training.generator.shapes import Body, fill, main_body, make_body, ramp
from mattekit.training.generator.solids import add_cord, add_part, paint_solid
from mattekit.training.generator.stage import Field, Stage, blur, depth_in, turn


def mesh(stage: Stage) -> None:
    """Families of threads, from tulle to wire baskets, in up to three layers."""
    body = main_body(stage, angular=0.5)
    texture = materials.smooth_surface(stage, _pale_or_any(stage))
    metal = stage.chance(0.4)
    pitch = stage.length(5, 16) if metal else stage.length(2.5, 20)
    width = min(
        pitch * (stage.uniform(0.25, 0.55) if metal else stage.uniform(0.12, 0.45)), stage.length(3, 7)
    )
    if metal:
        texture = materials.highlights(stage, materials.lit(texture, np.exp(0.5 * _folds(stage) - 0.4)))
    layers = stage.choose({1: 40, 2: 50, 3: 10})  # a bag or a basket shows its far side too
    covers = [body.cover * (1 if stage.chance(0.4) else main_body(stage).cover) for _ in range(layers - 1)]
    for cover in [*covers, body.cover]:
        brush = Brush(texture, stage.uniform(0, 0.5), stage.uniform(-0.6, 0.6) * (1 + 1.5 * metal), cover)
        _weave(stage, brush, pitch, width)
    _finish(stage, body, texture, doubt=0.5)


def _weave(stage: Stage, brush: Brush, pitch: float, width: float) -> None:
    span = 1.6 * stage.size
    count = int(span / pitch) + 2
    honeycomb = pitch > 5 and stage.chance(0.35)
    k = int(span / (0.4 * pitch)) if honeycomb else 28
    threads = span * ((ramp(k) - 0.5) + 1j * (ramp(count)[:, None] - 0.5))
    angle = stage.angle()
    if honeycomb:  # neighbouring threads zigzag towards each other until they touch
        zigzag = np.resize([1, 1, -1, -1], k) * np.resize([1, -1], count)[:, None]
        families = [(threads + 0.45j * pitch * zigzag) * np.exp(1j * angle)]
    else:
        families = [threads * np.exp(1j * (angle + cross)) for cross in (0, stage.uniform(0.7, 1.6))]
    paths = np.concatenate(families).astype(np.complex64)
    for _ in range(2):  # drape it: threads bunch where the sheet turns away
        wavelength, direction = stage.size * stage.spread(0.4, 2), complex(np.exp(1j * stage.angle()))
        phase = (paths / direction).real * (math.tau / wavelength) + stage.angle()
        paths += (
            direction
            * complex(stage.uniform(0, 0.13), stage.uniform(-0.04, 0.04))
            * wavelength
            * np.sin(phase)
        )
    shades = np.exp(stage.spread(0.03, 0.3) * stage.normals(*paths.shape)) * stage.uniform(0.7, 1.1)
    draw(stage, brush, paths + stage.place(0), width, shades, materials.tints(stage, len(paths), 0.06))


def _pale_or_any(stage: Stage) -> Field:
    if stage.chance(0.45):
        return materials.hsv(stage.uniform(0, 1), stage.uniform(0, 0.2), stage.uniform(0.55, 1))
    return materials.any_colour(stage)


def _finish(stage: Stage, body: Body, texture: Field, doubt: float) -> None:
    """Perhaps a hem, something solid behind, and something solid in front."""
    if stage.chance(doubt):
        stage.doubt |= body.cover > 0
    if stage.chance(0.4):
        hem = np.append(body.outline[::5], body.outline[0])[None]
        brush = Brush(texture, 0.3, 0.3, stage.ones * min(stage.uniform(0.5, 1.5), 1))
        draw(stage, brush, hem, stage.length(1, 7), stage.uniform(0.7, 1.2), np.ones(3))
    if stage.chance(0.65):
        cover = main_body(stage, angular=0.4).cover
        with behind(stage):
            paint_solid(stage, cover, materials.surface(stage))
        if stage.chance(0.7):
            stage.doubt &= cover == 0
    if stage.chance(0.35):
        add_part(stage, body)
    if stage.chance(0.3):
        add_cord(stage, body)


def sheer(stage: Stage) -> None:
    stage.choose({_dense_cloth: 36, _veil: 19, _plastic: 20, _glass: 20, _drops: 5})(stage)


def _folds(stage: Stage) -> Field:
    return stage.noise(stage.length(12, 60), stretch=stage.spread(2, 8))


def _dense_cloth(stage: Stage) -> None:
    """A printed sheet that lets little or no light through, yet is marked unknown."""
    body, texture = make_body(stage, stage.length(50, 170), angular=0.7), materials.surface(stage)
    weave = materials.grain(stage)
    leak = stage.spread(0.015, 0.15) * stage.chance(0.8)
    opacity = np.clip(1 - leak * np.exp(0.3 * stage.swell(50)) / weave, 0, 1)
    paint(stage.layer, body.cover * opacity, texture, weave * np.exp(stage.uniform(0, 0.25) * _folds(stage)))
    _finish(stage, body, texture, doubt=1)
    if stage.chance(0.6):  # whatever holds it
        site = complex(body.outline[body.sites(stage, 1)[0]])
        cover = make_body(stage, stage.length(40, 120), through=site).cover
        paint_solid(stage, cover, materials.surface(stage))
        stage.doubt &= cover == 0


def _veil(stage: Stage) -> None:
    """Layers of thin cloth, denser where they fold and overlap."""
    colour = _pale_or_any(stage)
    texture = (
        materials.surface(stage, colour) if stage.chance(0.3) else materials.smooth_surface(stage, colour)
    )
    thickness = stage.spread(0.2, 1.6)
    for _ in range(stage.count(1, 3)):
        body, folds = main_body(stage, angular=0.5), _folds(stage)
        density = thickness * np.exp(stage.uniform(0.1, 0.7) * folds) * materials.grain(stage)
        if stage.chance(0.25):  # lace
            density *= 1 + stage.uniform(1, 5) * materials.pattern(stage)
        paint(
            stage.layer,
            body.cover * (1 - np.exp(-density)),
            texture,
            np.exp(stage.uniform(-0.1, 0.15) * folds),
        )
    _finish(stage, body, texture, doubt=0.9)


def _plastic(stage: Stage) -> None:
    """A milky film whose creases catch the light."""
    body = main_body(stage, angular=0.6)
    colour = materials.hsv(stage.uniform(0, 1), stage.spread(0.02, 0.4), stage.uniform(0.55, 1))
    texture = materials.smooth_surface(stage, colour)
    density = stage.spread(0.08, 0.8) * np.exp(0.5 * _folds(stage))
    density *= 1 + 2 * (1 - blur(body.cover, stage.length(2, 10)))
    for _ in range(stage.count(1, 3)):
        ridges = stage.noise(stage.length(25, 80), fractal=stage.chance(0.6), stretch=stage.spread(2, 8))
        creases = np.exp(-np.abs(ridges) * stage.spread(4, 20))
        density += creases * np.maximum(stage.swell(40), 0) * stage.uniform(0.5, 2.5)
    paint(stage.layer, body.cover * (1 - np.exp(-density)), texture, stage.ones)
    _finish(stage, body, texture, doubt=1)


def _glaze(stage: Stage, cover: Field, rim_width: float) -> Field:
    """Nearly clear, but for a rim that reflects its surroundings, and highlights. Returns the rim's colours."""
    depth = blur(depth_in(cover > 0.5), 1)
    rim = np.exp(-depth / rim_width)
    texture = materials.surface(stage, _pale_or_any(stage))
    bands = np.sin(depth * (stage.uniform(1, 4) / rim_width) + 2 * stage.swell(60))
    density = stage.spread(0.03, 0.5) + stage.spread(0.6, 4) * rim * (1 + 0.7 * bands)
    paint(stage.layer, cover * (1 - np.exp(-density)), texture, np.exp(stage.uniform(0, 0.8) * bands * rim))
    glints = stage.noise(rim_width * stage.uniform(1.5, 4), stretch=stage.spread(1, 8)) + 0.4 * bands
    glints = np.clip((glints - stage.uniform(1.2, 2)) * stage.spread(1, 8), 0, stage.uniform(0.5, 1))
    paint(stage.layer, cover * glints, np.ones_like(texture), stage.ones)
    if stage.chance(0.3):  # condensation, bubbles or cut facets
        specks = stage.noise(stage.length(1.2, 5), stretch=stage.spread(1, 2)) + 0.5 * stage.swell(50)
        specks = np.clip((specks - stage.uniform(-0.5, 1)) * stage.spread(0.3, 1), 0, 0.9)
        paint(stage.layer, cover * specks, materials.smooth_surface(stage, _pale_or_any(stage)), stage.ones)
    return texture


def _glass(stage: Stage) -> None:
    body = main_body(stage, angular=0.3)
    _finish(stage, body, _glaze(stage, body.cover, stage.length(2, 14)), doubt=1)


def _drops(stage: Stage) -> None:
    radius, cover = stage.length(6, 30), np.zeros_like(stage.ones)
    circle = turn(math.tau * ramp(48))
    for _ in range(stage.count(3, 12)):
        outline = circle + 0.12 * stage.scatter(1) * circle.conj() + 0.06 * stage.scatter(1) * circle**2
        cover = np.maximum(cover, fill(stage, stage.place(0.45) + radius * stage.spread(0.4, 1.6) * outline))
    _glaze(stage, cover, radius * stage.uniform(0.1, 0.3))
    stage.doubt |= cover > 0
