"""Fur, plush, yarn and feathers."""

import math

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, draw, paint, thicken
from mattekit.training.generator.shapes import Body, along, curves, main_body, ramp, wiggle
from mattekit.training.generator.solids import add_part, paint_solid
from mattekit.training.generator.stage import Stage, turn


def fur(stage: Stage) -> None:
    body = main_body(stage, angular=0.05)
    if stage.chance(0.07):
        _feathers(stage, body)
        return
    _pelt(stage, body)
    if stage.chance(0.25):
        _pelt(stage, main_body(stage, angular=0))
    elif stage.chance(0.3):
        add_part(stage, body)


def _pelt(stage: Stage, body: Body) -> None:
    """Tufts on a body, from the nap of felt to a shaggy coat."""
    length = stage.length(2.5, 9) if stage.chance(0.25) else stage.length(9, 45)
    yarn = length > 9 and stage.chance(0.2)
    shade = materials.roundness(stage, body.cover) ** min(6 / length, 1)  # a long coat hides the rim
    plain = length > 9 and stage.chance(0.5)
    texture = (materials.smooth_surface if plain else materials.surface)(stage, materials.any_colour(stage))
    paint(stage.layer, body.cover, texture, shade * materials.grain(stage))
    coat = materials.lit(texture, np.clip(shade, 0.6, 1.4))

    width = stage.length(1.2, 3.5) if yarn else stage.length(0.22, 1)
    per_tuft, k = (2, 8) if yarn else (stage.count(3, 16), 3 if length < 9 else 5)
    tufts = int(len(body.visible) * min(stage.spread(3, 9) / width, 14) / per_tuft) + 1
    sites = body.sites(stage, tufts)
    depths = length * stage.uniforms(0, 0.7, tufts)
    depths[::2] += stage.uniforms(0, 1, len(depths[::2])) ** 2 * (20 + 2 * length)
    roots = body.outline[sites] - body.normals[sites] * depths
    patches = wiggle(stage, 2, len(body.outline), stage.length(10, 60))[:, sites]
    angles = np.angle(body.normals[sites]) + stage.uniform(-1, 1) + stage.uniform(0, 0.5) * patches[0]
    angles += stage.uniform(0.1, 0.6) * stage.normals(tufts)
    lengths = length * np.exp(stage.uniform(0.05, 0.35) * patches[1] + 0.2 * stage.normals(tufts))
    guides = curves(
        stage, roots, angles, lengths, stage.uniform(0.5, 1.8) if yarn else stage.spread(0.15, 1.1), k
    )

    count, steps = tufts * per_tuft, ramp(k)
    tuft = np.arange(count) // per_tuft
    paths = roots[tuft, None] + (guides - roots[:, None])[tuft] * stage.uniforms(0.5, 1.15, count, 1)
    gather = 1 - stage.uniform(0, 0.9) * steps
    paths += (0.5 + length * stage.uniform(0.05, 0.16)) * stage.scatter(count, 1) * gather
    paths += length * stage.spread(0.03, 0.25) * stage.scatter(count, 1) * steps**2
    widths = (
        width * stage.uniforms(0.6, 1.3, count, 1) * (1 - (0.3 if yarn else stage.uniform(0.5, 1)) * steps**2)
    )
    colours = stage.read(coat, roots) * materials.tints(stage, tufts, stage.spread(0.03, 0.22))
    colours = colours[tuft] * materials.tints(stage, count, stage.spread(0.04, 0.25))
    brush = Brush(np.ones_like(texture), 0.3 * yarn, 0.4 * yarn, shadow=0.4 * yarn)
    draw(stage, brush, paths, widths, 0.9 + stage.uniform(-0.15, 0.45) * steps, colours)
    if not yarn and stage.chance(0.6):
        thicken(stage, coat, 0.8 + length * stage.uniform(0.05, 0.15))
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
