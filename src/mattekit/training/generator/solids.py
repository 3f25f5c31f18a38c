"""Opaque things: bodies with parts and holes, wicker, petals and foliage."""

import math

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, draw, paint
from mattekit.training.generator.shapes import Body, along, curves, main_body, make_body, ramp
from mattekit.training.generator.stage import Field, Points, Stage


def paint_solid(stage: Stage, cover: Field, texture: Field) -> None:
    paint(stage.layer, cover, texture, materials.roundness(stage, cover) * materials.grain(stage))


def add_part(stage: Stage, body: Body) -> None:
    """A piece of another material on a body's outline, which the trimap may leave wholly unknown."""
    site = complex(body.outline[body.sites(stage, 1)[0]])
    part = make_body(stage, stage.length(10, 100), angular=0.45, through=site)
    paint_solid(stage, part.cover, materials.surface(stage))
    if stage.chance(0.35):
        stage.doubt |= part.cover > 0


def add_cord(stage: Stage, body: Body) -> None:
    """Strings, wires or stalks that leave a body. Often only their strip in the trimap gives them away."""
    count = stage.count(1, 3)
    sites = body.sites(stage, count)
    angles = np.angle(body.normals[sites]) + 0.6 * stage.normals(count)
    lengths = stage.length(70, 260) * stage.uniforms(0.6, 1.3, count)
    roots = body.outline[sites] - body.normals[sites] * stage.length(3, 30)
    paths = curves(stage, roots, angles, lengths, stage.spread(0.1, 2.5), 32)
    colour = materials.any_colour(stage) * (stage.uniform(0.05, 0.4) if stage.chance(0.35) else 1)
    brush = _rod_brush(stage, materials.smooth_surface(stage, colour))
    draw(stage, brush, paths, stage.length(1.5, 8), 1, np.ones(3))


def solid(stage: Stage) -> None:
    stage.choose({_object: 66, _wicker: 19, _flowers: 15})(stage)


def _rod_brush(stage: Stage, texture: Field) -> Brush:
    texture = materials.lit(texture, materials.grain(stage))
    return Brush(
        texture,
        relief=stage.uniform(-0.15, 0.7),
        side_light=stage.uniform(-0.5, 0.5),
        shadow=stage.uniform(0, 0.7),
    )


def _object(stage: Stage) -> None:
    body = main_body(stage, angular=0.35)
    cover, texture = body.cover, materials.surface(stage)
    if stage.chance(0.3):
        grain = stage.length(6, 35)
        holes = stage.noise(grain, stretch=stage.spread(1, 3)) - stage.uniform(0.8, 2)
        cover = cover * np.clip(0.5 - holes * grain * 0.6, 0, 1)
    if stage.chance(0.5):
        count = stage.count(1, 10)
        sites = body.sites(stage, count)
        angles = np.angle(body.normals[sites]) + 0.6 * stage.normals(count)
        lengths = stage.length(25, 160) * stage.uniforms(0.5, 1.3, count)
        rods = curves(
            stage, body.outline[sites] - 4 * body.normals[sites], angles, lengths, stage.spread(0.05, 3), 24
        )
        widths = (
            stage.length(1, 12) * stage.uniforms(0.5, 1.3, count, 1) * (1 - stage.uniform(0, 0.9) * ramp(24))
        )
        brush = _rod_brush(stage, texture if stage.chance(0.4) else materials.surface(stage))
        draw(stage, brush, rods, widths, 1, materials.tints(stage, count, 0.2))
    paint_solid(stage, cover, texture)
    for _ in range(stage.count(0, 2)):
        add_part(stage, body)
    if stage.chance(0.25):
        add_cord(stage, body)


def _wicker(stage: Stage) -> None:
    """Canes that cross a body from rim to rim, with gaps between them and shadow in the depths."""
    body, width = main_body(stage), stage.length(3, 20)
    around = len(body.outline)
    count = min(int(stage.uniform(0.7, 2.4) * around / width) + 3, 500)
    spans = stage.uniforms(0.15, 0.6, count, 1)
    steps = ramp(32)
    sites = (around * (stage.uniforms(0, 1, count, 1) + spans * steps)).astype(np.intp) % around
    rim = body.outline[sites]
    rim[:, 1:-1] = (rim[:, :-2] + rim[:, 1:-1] + rim[:, 2:]) / 3
    chords = rim[:, :1] + (rim[:, -1:] - rim[:, :1]) * steps
    canes = (
        chords + (rim - chords) * stage.uniforms(0, 1, count, 1) ** 2 + width * 0.5 * stage.scatter(count, 1)
    )
    depth = np.linspace(stage.uniform(0.15, 0.8), 1.1, count)[:, None]
    brush = _rod_brush(stage, materials.smooth_surface(stage, materials.any_colour(stage)))
    draw(
        stage,
        brush,
        canes,
        width * stage.uniforms(0.6, 1.2, count, 1),
        depth,
        materials.tints(stage, count, 0.15),
    )


def _leaves(stage: Stage, texture: Field, roots: Points, angles: Field, length: float, width: float) -> None:
    """Blades of one species, the first drawn being deepest in shade."""
    count, steps = len(roots), ramp(13)
    steps = steps * steps * (3 - 2 * steps)  # the outline turns fastest at the two ends
    sizes = stage.uniforms(0.5, 1.25, count)
    blades = curves(
        stage, roots, angles, length * sizes, min(stage.uniform(0.1, 0.7), 0.15 * length / width), 13
    )
    blades = along(blades, np.arange(count)[:, None], steps)[0]
    profile = np.abs(np.sin(math.pi * steps ** stage.uniform(0.7, 1.5))) ** stage.spread(0.4, 1.1)
    widths = width * sizes[:, None] * stage.uniforms(0.35, 1.15, count, 1) * profile
    widths *= np.exp(stage.spread(0.01, 0.15) * stage.normals(count, 13))
    depth = np.linspace(stage.uniform(0.25, 0.9), 1.15, count, dtype=np.float32)[:, None]
    shades = depth * np.exp(stage.uniform(0.2, 0.7) * stage.normals(count, 1) * (steps - 0.5))
    brush = Brush(
        texture,
        relief=stage.uniform(-0.5, 0.4),
        side_light=stage.uniform(-0.4, 0.4),
        shadow=stage.uniform(0, 0.7),
    )
    draw(stage, brush, blades, widths, shades, materials.tints(stage, count, stage.uniform(0.1, 0.4)))


def _flowers(stage: Stage) -> None:
    for _ in range(stage.count(1, 3)):
        centre, length, count = stage.place(0.4), stage.length(50, 190), stage.count(12, 60)
        angles = np.arange(count) * 2.4 + 0.2 * stage.normals(count)  # the golden angle
        texture = materials.lit(materials.surface(stage), materials.grain(stage))
        _leaves(stage, texture, np.full(count, centre), angles, length, length * stage.uniform(0.12, 0.45))


def foliage(stage: Stage) -> None:
    """Stems that fan out of a point, with twigs and leaves."""
    green = materials.hsv(stage.uniform(0.12, 0.38), stage.uniform(0.4, 0.95), stage.uniform(0.15, 0.75))
    colour = green if stage.chance(0.6) else materials.any_colour(stage)
    texture = materials.smooth_surface(stage, colour)
    if stage.chance(0.5):  # crinkled leaves
        texture = materials.lit(texture, np.exp(stage.uniform(0.15, 0.6) * stage.noise(stage.length(3, 15))))
    if stage.chance(0.3):
        texture = materials.highlights(stage, texture)
    texture = materials.lit(texture, materials.grain(stage))
    heading, reach = stage.angle(), stage.size * stage.uniform(0.75, 1.3)
    base = stage.place(0.15) - 0.7 * reach * np.exp(1j * heading)
    count = stage.count(6, 26)
    roots = base + stage.size * stage.uniform(0.05, 0.25) * stage.scatter(count)
    angles = heading + stage.uniform(0.2, 0.8) * stage.normals(count)
    stems = curves(stage, roots, angles, reach * stage.uniforms(0.5, 1.1, count), stage.uniform(0.2, 1), 16)
    bark = Brush(texture, relief=0.4, side_light=0.3)
    bark_tint, thickness = materials.tints(stage, 1, 0.5) * 0.8, stage.length(1, 4.5)
    draw(stage, bark, stems, thickness * (1 - 0.6 * ramp(16)), 1, bark_tint)
    if stage.chance(0.5):
        twigs = count * stage.count(2, 7)
        roots, angles = along(stems, stage.rng.integers(count, size=twigs), stage.uniforms(0.1, 1, twigs))
        lengths = reach * stage.uniforms(0.05, 0.3, twigs)
        stems = curves(
            stage, roots, angles + 0.7 * stage.normals(twigs), lengths, stage.uniform(0.3, 1.5), 16
        )
        draw(stage, bark, stems, 0.6 * thickness * (1 - 0.6 * ramp(16)), 1, bark_tint)
    length = stage.length(16, 110)
    width = max(length * stage.spread(0.08, 0.9) * min(1, 40 * stage.zoom / length), 1.5)
    count = min(int(stage.spread(0.7, 5) * reach**2 / (length * width)) + 4, 5 * stage.size)
    where = stage.uniforms(0, 1, count) ** stage.uniform(0.6, 1.2)
    roots, angles = along(stems, stage.rng.integers(len(stems), size=count), where)
    angles += stage.uniform(0.35, 1.3) * stage.normals(count)
    if stage.chance(0.7):  # the heart of the plant, where only chinks of background show
        radius = stage.size * stage.uniform(0.12, 0.25)
        crowd = min(int(stage.spread(30, 90) * radius**2 / (length * width)) + 1, 5 * stage.size)
        heart = stage.place(0.1) - (0.3 * stage.size + 0.3 * length) * np.exp(1j * heading)
        roots = np.append(heart + radius * stage.scatter(crowd), roots)
        angles = np.append(heading + stage.uniform(0.6, 2) * stage.normals(crowd), angles)
    order = stage.rng.permutation(len(roots))
    _leaves(stage, texture, roots[order], angles[order], length, width)
