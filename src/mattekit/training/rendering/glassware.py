"""Things that light passes through, with the solid parts that real ones have. Each is about one unit tall."""

from dataclasses import replace

import cv2
import numpy as np

from mattekit.training.generator.stage import Field, Stage
from mattekit.training.rendering import finishes
from mattekit.training.rendering.surfaces import Material, Surface, ball, lathe, ripple, swayed, tubes

_HEIGHTS = np.linspace(0, 1, 200)

# Heights, and the radius at each as a share of the widest.
_OUTLINES: dict[str, tuple[list[float], list[float]]] = {
    "tumbler": ([0, 1], [0.75, 1]),
    "goblet": ([0, 0.02, 0.06, 0.42, 0.5, 0.65, 1], [0.8, 0.8, 0.08, 0.08, 0.7, 1, 0.8]),
    "bottle": ([0, 0.6, 0.75, 0.96, 1], [1, 1, 0.35, 0.3, 0.35]),
    "jar": ([0, 0.8, 0.88, 1], [1, 1, 0.8, 0.8]),
    "vase": ([0, 0.15, 0.45, 0.8, 1], [0.5, 0.8, 1, 0.4, 0.7]),
    "bowl": ([0, 0.15, 0.5, 1], [0.4, 0.68, 0.92, 1]),
}
_WIDTHS = {"tumbler": 0.36, "goblet": 0.22, "bottle": 0.2, "jar": 0.38, "vase": 0.3, "bowl": 0.8}


def vessel(stage: Stage) -> list[Surface]:
    kind = stage.choose({"tumbler": 5, "goblet": 2, "bottle": 3, "jar": 3, "vase": 3, "bowl": 1.5})
    heights, shares = _OUTLINES[kind]
    radii = np.interp(_HEIGHTS, heights, shares * np.exp(0.1 * stage.normals(len(shares))))
    radii = _smoothed(radii, stage.spread(2, 9)) * _WIDTHS[kind] * stage.spread(0.7, 1.4)
    floor = 0.5 if kind == "goblet" else stage.spread(0.02, 0.14)
    glass = finishes.glass(stage)
    parts = _walls(stage, radii, floor, glass)
    if kind in ("bottle", "jar") and stage.chance(0.8):
        depth, radius = stage.uniform(0.06, 0.2), radii[-20:].max() + 0.012
        profile = _resampled(np.array([[radius, 1 - depth], [radius, 1.03], [0, 1.035]]), 60, 1)
        parts.append(Surface(lathe(*profile.T), finishes.opaque(stage)))
    if kind != "goblet" and stage.chance(0.6 if kind in ("bottle", "jar") else 0.12):
        rows = slice(start := stage.count(25, 70), start + stage.count(25, 70))
        label = lathe(radii[rows] + 0.012, _HEIGHTS[rows], stage.uniform(0.6, np.pi), 128)
        finish = stage.choose({finishes.paper: 5, finishes.printed: 4, finishes.opaque: 1})
        parts.append(Surface(label, finish(stage)))
    parts = _moulded(stage, parts)
    if kind in ("tumbler", "jar", "vase") and stage.chance(0.4):
        angles = np.linspace(0, np.pi, 60)
        rise = 0.55 - stage.uniform(0.2, 0.33) * np.cos(angles)
        out = np.interp(rise, _HEIGHTS, radii) + stage.uniform(0.15, 0.3) * np.sin(angles).clip(0) ** 0.6
        handle = tubes(np.stack([out, rise, 0 * rise], axis=1)[None], stage.uniform(0.02, 0.045), 24)
        parts.append(Surface(handle, glass if stage.chance(0.8) else finishes.opaque(stage)))
    if kind in ("tumbler", "vase") and stage.chance(0.3):
        parts += _stems(stage, floor, float(radii.min()))
    elif kind != "goblet" and stage.chance(0.2):
        parts.append(_contents(stage, floor, float(radii[10:100].min())))
    return parts


def _walls(stage: Stage, radii: Field, floor: float, glass: Material) -> list[Surface]:
    """Up the outside, over the rim and down the inside, which may hold a liquid."""
    if stage.chance(0.3):  # rings
        band = np.abs(_HEIGHTS - stage.uniform(0.2, 0.9)) < stage.uniform(0.05, 0.3)
        radii = radii + stage.spread(0.001, 0.006) * band * np.sin(stage.spread(60, 200) * _HEIGHTS)
    outer = np.column_stack([np.r_[0, radii], np.r_[0, _HEIGHTS]])
    if stage.chance(0.2):  # thin plastic, with a rolled rim
        film, rim = finishes.film(stage), lathe(radii[-1:], _HEIGHTS[-1:])[0]
        return [Surface(lathe(*_resampled(outer, 260, 1).T), film), Surface(tubes(rim, 0.01, 12), glass)]
    wall = stage.spread(0.005, 0.035) * np.hypot(1, _smoothed(np.gradient(radii, _HEIGHTS), 6))
    inner = np.column_stack([np.maximum(radii - wall, 0.002), _HEIGHTS])[floor < _HEIGHTS][::-1]
    profile = _resampled(np.vstack([outer, inner, [0, floor - 0.01]]), 560, stage.uniform(1, 2.5))
    if stage.chance(0.65):
        return [Surface(lathe(*profile.T), glass)]
    level = floor + (1 - floor) * stage.uniform(0.2, 0.85)
    wet = np.flatnonzero(profile[:, 1] > level)[-1]
    liquid = finishes.tinted(stage, 1.33, stage.spread(0.5, 12) if stage.chance(0.5) else 0.05)
    top = lathe(np.linspace(profile[wet, 0], 0, 8), np.full(8, profile[wet, 1]))
    return [
        Surface(lathe(*profile[: wet + 1].T), glass),
        Surface(lathe(*profile[wet:].T), replace(glass, outside=liquid, haze=0)),
        Surface(top, Material(kind="boundary", inside=liquid)),
    ]


def _moulded(stage: Stage, parts: list[Surface]) -> list[Surface]:
    """Square them off, flute them, and leave them a little uneven, all alike so that they still fit."""
    power = stage.uniform(3, 8) if stage.chance(0.15) else 2
    flutes, depth = stage.count(6, 16), stage.spread(0.004, 0.03) * stage.chance(0.2)
    twist, unevenness = stage.choose({0: 2, 12: 1}), stage.spread(0.001, 0.012)
    seed = stage.count(0, 1 << 30)

    def moulded(points: Field) -> Field:
        angles = np.arctan2(points[..., 0], points[..., 2])
        scale = (np.abs(np.sin(angles)) ** power + np.abs(np.cos(angles)) ** power) ** (-1 / power)
        scale += depth * np.cos(flutes * angles + twist * points[..., 1])
        scale += unevenness * ripple(np.random.default_rng(seed), points, 9)
        return points * np.stack([scale, np.ones_like(scale), scale], axis=-1)

    return [replace(part, points=moulded(part.points)) for part in parts]


def _stems(stage: Stage, floor: float, neck: float) -> list[Surface]:
    """Straws, or stalks with leaves."""
    count, along = stage.count(1, 6), np.linspace(0, 1, 30)[:, None]
    feet, tips = (neck * reach * stage.uniforms(-1, 1, count, 1, 3) for reach in (0.5, 1.5))
    feet[..., 1], tips[..., 1] = floor + 0.02, stage.uniforms(1.15, 1.7, count, 1)
    paths = swayed(stage.rng, feet + along * (tips - feet), 3, 0.06 * along**2)
    green = Material(kind="solid", colour=(stage.uniform(0.03, 0.2), stage.uniform(0.08, 0.3), 0.02))
    leafy = stage.chance(0.7)
    parts = [Surface(tubes(paths, stage.uniform(0.008, 0.02), 8), green if leafy else finishes.opaque(stage))]
    if leafy:
        roots = paths[:, 22:].reshape(-1, 1, 3)
        leaves = swayed(stage.rng, roots + along * 0.13 * stage.normals(len(roots), 1, 3), 8, 0.02 * along)
        blades = tubes(leaves, stage.uniform(0.01, 0.04) * np.sin(np.pi * along.T), 4)
        parts.append(Surface(blades, green if stage.chance(0.6) else finishes.printed(stage)))
    return parts


def _contents(stage: Stage, floor: float, room: float) -> Surface:
    """Sweets, pebbles or fruit."""
    radius, count = room * stage.spread(0.12, 0.4), stage.count(4, 50)
    places = (room - radius) * 0.65 * stage.uniforms(-1, 1, count, 1, 1, 3)
    places[..., 1] = floor + radius + stage.uniforms(0, stage.uniform(0.05, 0.45), count, 1, 1)
    return Surface(
        swayed(stage.rng, ball(radius, 13) + places, 2 / radius, 0.1 * radius), finishes.opaque(stage)
    )


def bulb(stage: Stage) -> list[Surface]:
    angles, radius = np.linspace(-0.9, np.pi / 2, 60), stage.uniform(0.24, 0.36)
    globe = np.column_stack([radius * np.cos(angles), 0.7 + radius * np.sin(angles)])
    outline = _resampled(np.vstack([[0.12, 0.18], [0.13, 0.3], globe]), 200, 5)
    thread = np.linspace(0, 0.2, 80)
    cap = lathe(np.minimum(0.125 + 0.008 * np.sin(170 * thread), 3 * thread), thread)
    along = np.linspace(0, 1, 120)
    coil = np.stack(
        [0.2 * along - 0.1, 0.7 + stage.spread(0.01, 0.1) * np.sin(25 * along), 0 * along], axis=1
    )
    posts = np.linspace([0, 0.25, 0], coil[::39], 6).transpose(1, 0, 2)
    lit = Material(kind="lamp", colour=(6, 3, 0.8)) if stage.chance(0.5) else finishes.metal(stage)
    return [
        Surface(lathe(*outline.T), replace(finishes.film(stage), haze=stage.spread(0.003, 0.08))),
        Surface(cap, finishes.metal(stage)),
        Surface(ball(0.045) * [1, 4, 1] + [0, 0.33, 0], finishes.glass(stage)),
        Surface(tubes(posts, 0.003), finishes.metal(stage)),
        Surface(tubes(coil[None], stage.uniform(0.002, 0.006)), lit),
    ]


def bag(stage: Stage) -> list[Surface]:
    """A crumpled bag or wrapper, perhaps with something in it."""
    points = ball(0.5, 150)
    for frequency in (3, 8, 20):
        size = stage.spread(0.08, 0.35) / frequency
        points = points * (1 + 2 * size * ripple(stage.rng, points, frequency, creased=True))[..., None]
    parts = [Surface(points * stage.uniforms(0.5, 1, 3), finishes.film(stage))]
    return [*parts, _contents(stage, -0.25, 0.25)] if stage.chance(0.35) else parts


def case(stage: Stage) -> list[Surface]:
    """Flat panes, as of a lantern, a terrarium or a box, with a frame and something inside."""
    radii, heights = stage.uniforms(0.05, 0.55, 3), np.array([0, stage.uniform(0.3, 0.7), 1])
    radii[1] = stage.uniform(0.35, 0.6)
    corners = lathe(radii, heights, columns=stage.count(5, 7))[0]
    panes = np.stack([corners[i : i + 2, j : j + 2] for i in range(2) for j in range(corners.shape[1] - 1)])
    edges = np.concatenate([panes[:, 0], panes[:, 1], panes[:, :, 0]])
    frame = finishes.opaque(stage) if stage.chance(0.7) else finishes.glass(stage)
    parts = [
        Surface(panes, replace(finishes.film(stage), haze=stage.spread(0.003, 0.1))),
        Surface(tubes(edges, stage.spread(0.005, 0.025), 6), frame),
    ]
    return [*parts, _contents(stage, 0.2, 0.3)] if stage.chance(0.7) else parts


def lumps(stage: Stage) -> list[Surface]:
    """Marbles, ice, drops or bubbles."""
    material = finishes.glass(stage) if stage.chance(0.7) else Material(kind="film")
    count, roughness = stage.count(1, 5), stage.spread(0.002, 0.08)
    places = np.arange(count)[:, None] * [0.9, 0, 0] + 0.4 * stage.normals(count, 3) * [0, 1, 1]
    points = ball(0.42) * stage.uniforms(0.5, 1, count, 1, 1, 1) + places[:, None, None]
    return [Surface(swayed(stage.rng, points, 4, roughness), material)]


def spectacles(stage: Stage) -> list[Surface]:
    shape, angles = np.array([1, stage.uniform(0.6, 1), 0.05]), np.linspace(0, 2 * np.pi, 80)
    sides = np.array([[-0.58, 0, 0], [0.58, 0, 0]])
    rims = 0.5 * shape * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) + sides[:, None]
    ends = np.array([[[-0.1, 0.1, 0], [0.1, 0.1, 0]], *([[x, 0.1, 0], [x, 0, -1.6]] for x in (-1.08, 1.08))])
    lens = Material(kind="boundary", inside=finishes.tinted(stage, 1.5, stage.spread(0.5, 60)))
    frame, radius = finishes.opaque(stage), stage.spread(0.012, 0.05)
    return [
        Surface(ball(0.5) * shape + sides[:, None, None], lens),
        Surface(tubes(rims, radius, 10), frame),
        Surface(tubes(np.linspace(ends[:, 0], ends[:, 1], 8, axis=1), radius, 10), frame),
    ]


def _smoothed(values: Field, sigma: float) -> Field:
    smooth = cv2.GaussianBlur(values, (1, 0), sigmaX=1, sigmaY=sigma, borderType=cv2.BORDER_REPLICATE)
    return smooth.reshape(values.shape)


def _resampled(outline: Field, count: int, rounding: float) -> Field:
    """Evenly spaced points along a polyline, with its corners rounded and its ends kept."""
    lengths = np.r_[0, np.hypot(*np.diff(outline, axis=0).T).cumsum()]
    even = np.column_stack(
        [np.interp(np.linspace(0, lengths[-1], count), lengths, part) for part in outline.T]
    )
    return np.vstack([outline[0], _smoothed(even, rounding)[1:-1], outline[-1]])
