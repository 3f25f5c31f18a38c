"""What the tracer sees: grids of points in space, and what they are made of. y is up, and z faces the camera."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mattekit.training.generator.stage import Field

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Medium:
    index: float
    absorption: Colour = (0, 0, 0)
    """For each unit of length."""


AIR = Medium(1.0)


@dataclass(frozen=True, kw_only=True)
class Material:
    """A `boundary` parts two media, and a `film` is too thin to bend light. The others let none through.

    Attributes:
        haze: the share of light that a boundary or film scatters, when it is met square on.
        gloss: how much of the room a solid mirrors.
        texture: a picture that colours a solid in place of `colour`.
    """

    kind: Literal["boundary", "film", "solid", "fibre", "lamp"]
    colour: Colour = (1, 1, 1)
    inside: Medium = AIR
    outside: Medium = AIR
    haze: float = 0
    gloss: float = 0.04
    texture: Field | None = None


@dataclass(frozen=True)
class Surface:
    points: Field
    """K×N×M×3: K sheets of N rows. Their outside is where rows run upward and columns to the right."""
    material: Material


def unit(vectors: Field) -> Field:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + np.float32(1e-12))


def lathe(radii: Field, heights: Field, turn: float = np.pi, columns: int = 97) -> Field:
    """A profile swept round the y axis, `turn` each way from the front."""
    angles = np.linspace(-turn, turn, columns)
    x, z = (np.outer(radii, wave(angles)) for wave in (np.sin, np.cos))
    return np.stack([x, np.broadcast_to(heights[:, None], x.shape), z], axis=-1)[None]


def ball(radius: float, rows: int = 49) -> Field:
    angles = np.linspace(0, np.pi, rows)
    return lathe(radius * np.sin(angles), -radius * np.cos(angles), columns=2 * rows - 1)


def tubes(paths: Field, radii: Field | float, sides: int = 5) -> Field:
    """Round wires along K×N×3 paths."""
    along = unit(np.gradient(paths, axis=1))
    across = unit(np.cross(along, [0.013, 0.007, 1]))
    angles = np.linspace(-np.pi, np.pi, sides + 1)[:, None]
    ring = np.sin(angles) * across[:, :, None] + np.cos(angles) * np.cross(across, along)[:, :, None]
    return paths[:, :, None] + np.asarray(radii)[..., None, None] * ring


def ribbons(paths: Field, radii: Field) -> Field:
    """Flat strips that face the camera, for fibres too fine to show that they are round."""
    across = unit(np.cross(np.gradient(paths, axis=1), [0, 0, 1])) * radii[..., None]
    return np.stack([paths - across, paths + across], axis=2)


def ripple(rng: np.random.Generator, points: Field, frequency: float, *, creased: bool = False) -> Field:
    """A smooth or creased field of about unit size over points in space, `frequency` radians to a unit."""
    waves = (rng.normal(0, frequency, (3, 8)) * rng.uniform(0.4, 1.4, 8)).astype(np.float32)
    values = np.sin(points.astype(np.float32) @ waves + rng.uniform(0, 7, 8).astype(np.float32))
    return (2 * np.abs(values) - 1.27 if creased else values).sum(axis=-1) / 2


def swayed(rng: np.random.Generator, points: Field, frequency: float, size: Field | float) -> Field:
    return points + size * np.stack([ripple(rng, points, frequency) for _ in range(3)], axis=-1)


def rotation(pitch: float, yaw: float, roll: float) -> Field:
    """For points in rows: yaw about y, then pitch about x, then roll about z."""
    matrix = np.eye(3)
    for angle, (first, second) in ((yaw, (2, 0)), (pitch, (1, 2)), (roll, (0, 1))):
        step = np.eye(3)
        step[[first, second], [first, second]] = np.cos(angle)
        step[first, second], step[second, first] = np.sin(angle), -np.sin(angle)
        matrix = matrix @ step
    return matrix
