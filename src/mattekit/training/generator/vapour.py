"""Things with no surface: smoke, flame and light."""

import math

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.painting import Brush, draw, paint
from mattekit.training.generator.shapes import curves, make_body, ramp
from mattekit.training.generator.stage import Field, Points, Stage, blur


def vapour(stage: Stage) -> None:
    forms = {_cloud: 38, _puffs: 9, _wisps: 7, _flame: 13, _rings: 13, _flare: 8, _lit_shape: 7, _trails: 5}
    radius = stage.spread(62, 175) * math.sqrt(stage.size / 256)
    position = (stage.grid() - stage.place(0.18)) * complex(np.exp(1j * stage.angle()) / radius)
    form = stage.choose(forms)
    density = form(stage, position, radius)
    if form in (_cloud, _flame):
        density = blur(density, stage.spread(0.5, 3))
    density = np.clip(density * 1.01 - 0.01, 0, 1)
    peak = stage.uniform(0.65, 1) if stage.chance(0.8) else stage.uniform(0.3, 0.65)
    paint(stage.layer, density * peak, _colours(stage, density), stage.ones)
    if stage.chance(0.85):
        stage.doubt |= density > 0.5


def _colours(stage: Stage, density: Field) -> Field:
    match stage.choose({"pale": 42, "grey": 32, "warm": 10, "any": 16}):
        case "pale":
            colour = materials.hsv(stage.uniform(0, 1), stage.uniform(0, 0.5), stage.uniform(0.7, 1))
        case "grey":
            colour = materials.hsv(stage.uniform(0, 1), stage.uniform(0, 0.15), stage.uniform(0.05, 1))
        case "warm":
            colour = materials.hsv(stage.uniform(0, 0.15), stage.uniform(0.4, 1), stage.uniform(0.85, 1))
        case _:
            colour = materials.any_colour(stage)
    texture = materials.flat(stage, colour)
    if stage.chance(0.45):
        return texture
    other = np.clip(colour * stage.spread(0.75, 1.4) + stage.spread(0.03, 0.25) * stage.normals(3), 0, 1)
    share = density if stage.chance(0.5) else np.clip(0.5 + 0.3 * stage.swell(stage.spread(40, 200)), 0, 1)
    return materials.mix(texture, materials.flat(stage, other), share)


def _soften(level: Field) -> Field:
    """0 below 0 and 1 above 1, with no kink at either."""
    level = np.clip(level, 0, 1)
    return level * level * (3 - 2 * level)


def _cloud(stage: Stage, position: Points, radius: float) -> Field:
    billows = stage.noise(radius * stage.uniform(0.2, 0.7), fractal=True)
    level = 1.15 - np.abs(position) + stage.uniform(0.05, 0.22) * billows
    if stage.chance(0.15):
        level = np.minimum(level, 1.3 * np.abs(position) + 0.15 * billows)
    density = _soften(level * stage.spread(1, 3.5))
    if stage.chance(0.6):
        mottle = stage.noise(radius * stage.uniform(0.15, 0.5), fractal=True)
        density *= stage.uniform(0.55, 1) * np.exp(stage.uniform(0.08, 0.28) * mottle)
    return density


def _puffs(stage: Stage, position: Points, radius: float) -> Field:
    """Many small round clouds, added up."""
    count, puff = stage.count(25, 110), radius * stage.uniform(0.06, 0.15)
    seeds = np.zeros_like(stage.ones)
    chance = np.clip(1 - np.abs(position[::2, ::2]), 0, 0.5).ravel().astype(np.float64) + 1e-9
    rows, columns = np.divmod(
        stage.rng.choice(chance.size, count, p=chance / chance.sum()), (stage.size + 1) // 2
    )
    seeds[2 * rows, 2 * columns] = stage.uniforms(0.3, 1, count)
    density = blur(seeds, puff) * (math.tau * puff**2 * stage.uniform(0.4, 1.1))
    return 1 - np.exp(-density * np.exp(stage.uniform(0.05, 0.4) * stage.noise(3 * puff, fractal=True)))


def _wisps(stage: Stage, position: Points, radius: float) -> Field:
    """Curling sheets of smoke, densest where they are seen edge on."""
    density, angle = np.zeros_like(stage.ones), stage.angle()
    for _ in range(stage.count(2, 3)):
        sheet = stage.noise(radius * stage.uniform(0.2, 0.5), stretch=stage.uniform(1.5, 4), angle=angle)
        sheet += 0.25 * stage.swell(radius / 5)
        falloff = np.maximum(sheet * stage.spread(1.5, 5), -sheet * stage.spread(5, 30))
        density += np.exp(-falloff) * np.clip(0.4 + 0.4 * stage.swell(radius / 2), 0, 1)
    return (1 - np.exp(-1.5 * density)) * _soften(2 * (1.2 - np.abs(position)))


def _flame(stage: Stage, position: Points, radius: float) -> Field:
    """A tongue, wide at the base and torn into streaks towards the tip."""
    height, axis = position.real, -float(np.angle(position[0, 1] - position[0, 0]))
    across = position.imag + stage.uniform(0, 0.1) * stage.swell(radius / 2) * np.clip(height + 0.7, 0, 2)
    width = stage.uniform(0.2, 0.6) * np.exp(-stage.uniform(0.2, 0.9) * np.clip(height, -2, 2))
    streaks = stage.noise(
        radius * stage.uniform(0.08, 0.3), fractal=True, stretch=stage.uniform(2, 7), angle=axis
    )
    distance = np.hypot(height, across / width) * np.exp(stage.uniform(0.06, 0.25) * streaks)
    return stage.uniform(0.9, 2) * np.exp(-((1.4 * distance) ** stage.uniform(1.6, 4)))


def _rings(stage: Stage, position: Points, radius: float) -> Field:
    distance = np.hypot(position.real, position.imag * (1 if stage.chance(0.6) else stage.uniform(1, 2)))
    density = np.zeros_like(stage.ones)
    for ring in range(stage.count(1, 4)):
        offset = distance - (stage.uniform(0.6, 0.9) if ring == 0 else stage.uniform(0.1, 1))
        outer = stage.spread(0.015, 0.15)
        offset = np.maximum(offset / outer, -offset / (outer * stage.spread(0.5, 4)))
        strength = stage.uniform(0.7, 1.2) if ring == 0 else stage.uniform(0.15, 0.7)
        density += strength * np.exp(-np.minimum(offset ** stage.uniform(1.2, 3), 30))
    if stage.chance(0.35):
        density += stage.uniform(0.1, 0.5) * _soften((0.85 - distance) * stage.spread(3, 30))
    return density * _soften(1 + 0.5 * stage.swell(radius)) if stage.chance(0.5) else density


def _flare(stage: Stage, position: Points, radius: float) -> Field:
    """A glow, mostly with rays."""
    distance = np.abs(position)
    density = stage.uniform(0.7, 1.5) * np.exp(
        -((distance / stage.uniform(0.2, 0.6)) ** stage.uniform(1, 2.2))
    )
    rays, width = stage.count(0, 4), stage.spread(0.015, 0.12)
    for ray in range(rays):
        across = np.abs((position * complex(np.exp(1j * math.pi * ray / rays))).imag)
        fading = np.clip(1 - distance / stage.uniform(0.8, 1.4), 0, 1)
        density += (
            (1 - np.minimum(density, 1)) * fading * np.exp(-np.minimum(across / (width * fading + 0.005), 30))
        )
    return density * _soften(2 * (1.5 - distance))


def _halo(stage: Stage, cover: Field) -> Field:
    halo = blur(cover, stage.length(3, 16)) * stage.uniform(0, 0.9)
    return halo + (1 - halo) * blur(cover, stage.length(0.5, 4))


def _lit_shape(stage: Stage, position: Points, radius: float) -> Field:
    """A patch of light with a definite outline, such as a lamp throws through a stencil."""
    cover = make_body(stage, 0.7 * radius, angular=0.75).cover
    if stage.chance(0.5):
        cover = cover * (1 - materials.pattern(stage))
    return _halo(stage, cover) * np.exp(-stage.uniform(0, 0.6) * np.abs(position))


def _trails(stage: Stage, position: Points, radius: float) -> Field:
    """Sparks, arcs and lightning."""
    count, k = stage.count(1, 9), 28
    roots = stage.place() + radius * stage.uniform(0, 0.5) * stage.scatter(count)
    paths = curves(stage, roots, stage.uniforms(0, math.tau, count), 1.6 * radius, stage.spread(0.1, 4), k)
    width = stage.length(2, 22)
    if width < 6 and stage.chance(0.6):
        paths += 0.02 * radius * stage.scatter(count, k)
    scratch = Stage(stage.rng, stage.photos, stage.size)
    draw(scratch, Brush(scratch.background), paths, width * np.abs(np.sin(math.pi * ramp(k))), 1, np.ones(3))
    return _halo(stage, scratch.layer[..., 3].copy())
