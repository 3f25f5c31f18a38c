"""Manes, combed hair, fur and feathers, drawn strand by strand."""

import math

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, draw, paint
from mattekit.training.generator.shapes import Body, along, curves, grow, main_body, ramp, wiggle
from mattekit.training.generator.solids import add_part, paint_solid
from mattekit.training.generator.stage import Field, Points, Stage, blur, turn


def hair(stage: Stage) -> None:
    body = main_body(stage, angular=0)
    colour = materials.any_colour(stage)
    texture = materials.smooth_surface(stage, colour)
    if stage.chance(0.15):
        dye = np.clip(stage.swell(stage.length(50, 150)), 0, 1)
        texture = materials.mix(texture, materials.smooth_surface(stage, materials.any_colour(stage)), dye)
    paint(stage.layer, body.cover, texture, materials.grain(stage) * stage.uniform(0.6, 1))
    brush = Brush(texture)
    guides = _combed(stage, body) if stage.chance(0.42) else _mane(stage, body)
    _locks(stage, brush, guides)
    _flyaways(stage, brush, guides)
    if stage.chance(0.25):
        add_part(stage, body)
    if stage.chance(0.3):  # people seldom trust that a mane is opaque
        stage.doubt |= (stage.layer[..., 3] > 0.5) & (blur(body.cover, stage.length(5, 25)) < 0.9)


def _mane(stage: Stage, body: Body) -> Points:
    """The paths of locks that stand out from a body, wave, and fall to one side."""
    length = stage.length(45, 190)
    count, k = max(int(len(body.visible) / stage.length(4, 14)), 4), 20
    sites = body.sites(stage, count)
    roots = body.outline[sites] - body.normals[sites] * stage.uniforms(2, 0.6 * length, count)
    wind = body.normals[sites].mean() * np.exp(1j * stage.uniform(-2, 2))
    wind *= stage.uniform(0, 2.5) / (abs(wind) + 1e-3)
    headings = np.angle(body.normals[sites, None] + wind * (0.3 + ramp(k)))
    period = stage.spread(3, 10)
    headings += stage.uniform(0.05, 0.45) * (wiggle(stage, count, k, period) + wiggle(stage, 1, k, period))
    headings += stage.uniform(0, 1.3) * stage.normals(count, 1) * ramp(k) ** 3
    return grow(roots, headings, length * stage.uniforms(0.55, 1.2, count))


def _combed(stage: Stage, body: Body) -> Points:
    """The paths of locks that lie along a body's outline, and lift from it here and there."""
    length, k = min(stage.length(90, 260), len(body.outline) / 2), 20
    count = max(int(len(body.visible) / stage.length(4, 10)), 4)
    steps = (ramp(k) - 0.5) * length * stage.choose({-1: 1, 1: 1})
    sites = (body.sites(stage, count)[:, None] + steps.astype(np.intp)) % len(body.outline)
    depths = np.sort(stage.uniforms(0, 1, count, 1) ** 2, axis=0) * min(60 * stage.zoom, length / 3)
    lift = stage.length(2, 30) * (np.abs(stage.normals(count, 1)) * ramp(k) ** 2)
    lift += stage.length(0.5, 5) * wiggle(stage, count, k, stage.spread(2.5, 8))
    paths = body.outline[sites] + body.normals[sites] * (lift - depths - 2)
    for _ in range(2):
        paths[:, 1:-1] = (paths[:, :-2] + paths[:, 1:-1] + paths[:, 2:]) / 3
    return paths


def _sheen(stage: Stage, count: int, k: int) -> Field:
    """Light and shade along locks: bands that they share, and their own."""
    bands = stage.uniform(0, 0.25) * wiggle(stage, 1, k, 4) + stage.uniform(0.05, 0.3) * wiggle(
        stage, count, k, 6
    )
    return np.exp(bands + stage.uniform(-0.15, 0.5) * (ramp(k) - 0.5))


def _locks(stage: Stage, brush: Brush, guides: Points) -> None:
    """Strands that keep to their lock's path, gathering or fraying towards the tip."""
    locks, k = guides.shape
    steps, girth, width = ramp(k), stage.length(2, 8), stage.length(0.2, 0.9)
    sheen = _sheen(stage, locks, k)
    if stage.chance(0.65):  # the mass of strands within a lock, which no light passes
        core = girth * stage.uniform(1, 2.6) * np.clip(1 - steps / stage.uniform(0.5, 0.95), 0, 1) ** 0.7
        draw(stage, brush, guides, core * np.minimum(8 * steps, 1), 0.8 * sheen, np.ones(3))
    count = locks * int(np.clip(stage.spread(1.2, 3.5) * girth / width, 8, 36))
    lock = np.sort(stage.rng.integers(locks, size=count))
    flare = 1 + (stage.spread(0.2, 2.5) * np.exp(0.4 * stage.normals(locks, 1)) - 1) * steps
    paths = guides[lock] + girth * 0.7 * stage.scatter(count, 1) * flare[lock]
    fray = stage.length(1, 9) * np.exp(0.7 * stage.normals(count, 1)) * stage.scatter(count, 1)
    paths += fray * steps**2 + stage.length(0.3, 2) * stage.scatter(count, 1) * wiggle(stage, count, k, 4)
    ends = stage.uniforms(stage.uniform(0.4, 0.9), 1, count, 1)
    widths = width * stage.uniforms(0.5, 1.4, count, 1) * np.clip((ends - steps) * stage.spread(2, 12), 0, 1)
    widths[:, 0] = 0
    draw(stage, brush, paths, widths, sheen[lock], materials.tints(stage, count, stage.uniform(0.12, 0.4)))


def _flyaways(stage: Stage, brush: Brush, guides: Points) -> None:
    """Single faint hairs that leave the locks and catch the light."""
    count, k = int(len(guides) * stage.spread(0.2, 4)) + 1, 20
    roots, angles = along(
        guides, stage.rng.integers(len(guides), size=count), stage.uniforms(0.1, 0.9, count)
    )
    lengths = stage.length(30, 110) * stage.uniforms(0.3, 1.4, count)
    paths = curves(stage, roots, angles + 0.4 * stage.normals(count), lengths, stage.uniform(0.6, 2.2), k)
    widths = stage.length(0.12, 0.65) * stage.uniforms(0.4, 1.4, count, 1) * np.minimum(4 - 4 * ramp(k), 1)
    shades = stage.uniform(0.9, 1.5) * _sheen(stage, count, k)
    draw(stage, brush, paths, widths, shades, materials.tints(stage, count, 0.2))


def fur(stage: Stage) -> None:
    body = main_body(stage, angular=0.05)
    if stage.chance(0.12):
        _feathers(stage, body)
        return
    _pelt(stage, body)
    if stage.chance(0.25):
        _pelt(stage, main_body(stage, angular=0))
    elif stage.chance(0.3):
        add_part(stage, body)


def _pelt(stage: Stage, body: Body) -> None:
    """Tufts on a body, from the nap of felt to a shaggy coat."""
    length = stage.length(2.5, 36)
    shade = materials.roundness(stage, body.cover)
    texture = materials.surface(stage)
    paint(stage.layer, body.cover, texture, shade * materials.grain(stage))
    coat = materials.lit(texture, np.clip(shade, 0.6, 1.4))

    per_tuft, k = stage.count(3, 14), 3 if length < 7 else 5
    tufts = int(len(body.visible) * stage.spread(2.5, 8) / (per_tuft * stage.zoom)) + 1
    sites = body.sites(stage, tufts)
    depths = length * stage.uniforms(0.1, 0.8, tufts)
    depths[::2] += stage.uniforms(0, 1, len(depths[::2])) ** 2 * (20 + 2 * length)
    roots = body.outline[sites] - body.normals[sites] * depths
    patches = wiggle(stage, 2, len(body.outline), stage.length(10, 60))[:, sites]
    angles = np.angle(body.normals[sites]) + stage.uniform(-1, 1) + stage.uniform(0, 0.5) * patches[0]
    angles += stage.uniform(0.1, 0.6) * stage.normals(tufts)
    lengths = length * np.exp(stage.uniform(0.05, 0.35) * patches[1] + 0.2 * stage.normals(tufts))
    guides = curves(stage, roots, angles, lengths, stage.spread(0.15, 1.3), k)

    count, steps = tufts * per_tuft, ramp(k)
    tuft = np.arange(count) // per_tuft
    paths = roots[tuft, None] + (guides - roots[:, None])[tuft] * stage.uniforms(0.5, 1.15, count, 1)
    gather = 1 - stage.uniform(0, 0.9) * steps
    paths += (0.5 + length * stage.uniform(0.05, 0.16)) * stage.scatter(count, 1) * gather
    paths += length * stage.spread(0.03, 0.25) * stage.scatter(count, 1) * steps**2
    widths = (
        stage.length(0.25, 1.3) * stage.uniforms(0.6, 1.3, count, 1) * (1 - stage.uniform(0.5, 1) * steps**2)
    )
    colours = stage.read(coat, roots) * materials.tints(stage, tufts, stage.uniform(0.03, 0.22))
    colours = colours[tuft] * materials.tints(stage, count, stage.uniform(0.04, 0.22))
    brush = Brush(np.ones_like(texture))
    draw(stage, brush, paths, widths, 0.9 + stage.uniform(-0.1, 0.5) * steps, colours)
    if stage.chance(0.45):  # stray fibres and whiskers
        strays = min(stage.count(3, 50), tufts)
        lengths = (length + 5) * stage.uniforms(0.8, 2.5, strays)
        paths = curves(stage, roots[:strays], angles[:strays], lengths, stage.spread(0.3, 2.5), 10)
        draw(
            stage,
            brush,
            paths,
            stage.length(0.15, 0.7) * (1 - 0.7 * ramp(10)),
            1.1,
            stage.read(coat, roots[:strays]),
        )


def _feathers(stage: Stage, body: Body) -> None:
    """Shafts with two rows of barbs, tidy or downy."""
    texture = materials.surface(stage)
    paint_solid(stage, body.cover, texture)
    count, length = stage.count(4, 14), stage.length(50, 150)
    sites = body.sites(stage, count)
    angles = np.angle(body.normals[sites]) + stage.uniform(-0.8, 0.8) + 0.3 * stage.normals(count)
    shafts = curves(stage, body.outline[sites] - body.normals[sites] * 0.3 * length, angles, length, 0.5, 12)
    barbs = int(length * stage.uniform(1.2, 2.4) / stage.zoom)
    feather, where = np.repeat(np.arange(count), barbs), np.tile(ramp(barbs), count)
    roots, headings = along(shafts, feather, where)
    sides, down = 1 - 2 * (np.arange(len(roots)) % 2), stage.spread(0.03, 0.6)
    splits = wiggle(stage, count, barbs, 14).ravel()
    headings = headings + sides * stage.uniform(0.5, 1) * (1.1 - 0.7 * where) + (0.08 + down / 2) * splits
    lengths = length * stage.uniform(0.12, 0.3) * (0.3 + np.sin(math.pi * (0.15 + 0.8 * where)))
    paths = curves(stage, roots + 0.3 * turn(headings), headings, lengths, down, 5)
    colours = materials.tints(stage, count, 0.25)[feather] * materials.tints(stage, len(roots), 0.1)
    draw(stage, Brush(texture), paths, stage.length(0.5, 1.5) * (1 - 0.8 * ramp(5) ** 2), 1, colours)
    draw(stage, Brush(texture), shafts, stage.zoom * 1.8 * (1 - ramp(12)), stage.spread(0.6, 1.5), np.ones(3))
