"""Things that light passes between the wires of."""

import numpy as np

from mattekit.training.generator.stage import Field, Stage
from mattekit.training.rendering import finishes
from mattekit.training.rendering.surfaces import Material, Surface, ball, swayed, tubes, unit


def _weave(count: int) -> Field:
    """Threads both ways over the square from −1 to 1."""
    x, y = np.meshgrid(np.linspace(-1, 1, 60), np.linspace(-1, 1, count))
    return np.concatenate([np.stack((*pair, 0 * x), axis=-1) for pair in ((x, y), (y, x))])


def _ring(radius: float) -> Field:
    angles = np.linspace(0, 2 * np.pi, 100)
    return radius * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)[None]


def sieve(stage: Stage) -> list[Surface]:
    """A sieve, a basket or a racket."""
    count, material = round(stage.spread(14, 130)), finishes.metal(stage)
    threads = _weave(count)
    threads /= np.maximum(np.linalg.norm(threads, axis=-1, keepdims=True), 1)
    threads[..., 2] = -stage.uniform(0, 1) * np.sqrt(np.maximum(1 - (threads**2).sum(axis=-1), 0))
    radius = min(stage.uniform(0.1, 0.3) / count, 0.012)
    handle = np.linspace([[1, 0, 0]], [[stage.uniform(1.1, 2), 0, 0]], 8, axis=1)
    return [
        Surface(tubes(threads, radius, 4), material),
        Surface(tubes(_ring(1), stage.uniform(0.02, 0.06), 12), material),
        Surface(tubes(handle, stage.uniform(0.04, 0.1), 12), finishes.opaque(stage)),
    ]


def net(stage: Stage) -> list[Surface]:
    """Draped, in up to three layers."""
    count, layers = round(stage.spread(16, 110)), stage.count(1, 3)
    material = Material(kind="solid", colour=finishes.paint(stage) if stage.chance(0.5) else (0.8, 0.8, 0.8))
    sheets = [swayed(stage.rng, _weave(count), 1.6, stage.uniform(0.1, 0.3)) for _ in range(layers)]
    threads = swayed(stage.rng, np.concatenate(sheets), 7, stage.spread(0.005, 0.04))
    return [Surface(tubes(threads, min(stage.uniform(0.06, 0.22) / count, 0.008), 4), material)]


def wheel(stage: Stage) -> list[Surface]:
    count, steel = stage.count(8, 18) * 2, finishes.metal(stage)
    turns = np.arange(count) * 2 * np.pi / count
    side = np.arange(count) % 2 * 2 - 1
    hub = 0.07 * np.stack([np.cos(turns + side), np.sin(turns + side), side], axis=1)
    spokes = np.linspace(hub, np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1), 4, axis=1)
    ends = 1.4 * unit(stage.normals(stage.count(1, 3), 3) * [1, 1, 0])
    stays = np.linspace(0 * ends, ends, 4, axis=1) + np.array([0, 0, 0.12])
    tyre = Material(kind="solid", colour=(0.02, 0.02, 0.02))
    return [
        Surface(tubes(spokes, stage.spread(0.0025, 0.008)), steel),
        Surface(tubes(stays, stage.uniform(0.015, 0.05), 10), finishes.opaque(stage)),
        Surface(ball(0.1, 17), steel),
        Surface(tubes(_ring(1), 0.035, 12), steel),
        Surface(tubes(_ring(1.07), stage.uniform(0.04, 0.08), 12), tyre),
    ]


def seed_head(stage: Stage) -> list[Surface]:
    """A dandelion's clock."""
    ways = unit(stage.normals(stage.count(50, 220), 1, 3))
    out = unit(np.cross(ways, stage.normals(len(ways), 30, 3)))
    tips = ways + stage.uniform(0.18, 0.3) * (out + stage.uniform(0.1, 0.8) * ways)
    down = np.linspace(np.broadcast_to(ways, tips.shape), tips, 3, axis=2).reshape(-1, 3, 3)
    stalks = np.linspace(0 * ways[:, 0], ways[:, 0], 3, axis=1)
    stem = np.linspace([[0, 0, 0]], [[stage.uniform(-0.3, 0.3), -1.7, 0]], 6, axis=1)
    white = Material(kind="fibre", colour=(0.7, 0.7, 0.65))
    return [
        Surface(tubes(np.concatenate([down, stalks]), stage.spread(0.0008, 0.0025), 3), white),
        Surface(swayed(stage.rng, ball(0.22), 40, 0.02), Material(kind="solid", colour=(0.15, 0.1, 0.04))),
        Surface(tubes(stem, 0.04, 10), Material(kind="solid", colour=(0.15, 0.25, 0.05))),
    ]
