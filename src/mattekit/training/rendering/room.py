"""The light that falls on a rendered object: a photograph wrapped round it, and a few soft boxes."""

import numpy as np

from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.training.rendering.surfaces import unit

_SIDE = 256


class Room:
    def __init__(self, stage: Stage) -> None:
        walls = blur(stage.photos.crop(stage.rng, _SIDE, 0.45), stage.spread(0.6, 5)).clip(0, 1) ** 2.2
        walls += stage.uniform(0.3, 0.9) * (walls.mean(axis=2, keepdims=True) - walls)
        walls *= stage.spread(0.05, 0.7) / (walls.mean() + 1e-3)
        self.ambient: Field = walls.mean(axis=(0, 1))
        self.lamps: list[tuple[Field, Field]] = []
        """The direction of each, and the light that it casts on a surface that faces it."""
        for _ in range(stage.count(1, 4)):
            turn, rise = stage.uniform(-2.3, 2.3), stage.uniform(-0.1, 1.1)
            wide, tall = stage.spread(0.06, 0.5), stage.spread(0.08, 0.6)
            turns, rises = np.linspace(-np.pi, np.pi, _SIDE), np.linspace(-np.pi / 2, np.pi / 2, _SIDE)
            box = np.outer(np.abs(rises - rise) < tall, np.abs(turns - turn) < wide).astype(np.float32)
            power = stage.spread(0.15, 1.2) * np.exp(0.08 * stage.normals(3))
            walls += blur(box, stage.spread(0.7, 4))[..., None] * np.minimum(power / (wide * tall), 40)
            way = [np.sin(turn) * np.cos(rise), np.sin(rise), np.cos(turn) * np.cos(rise)]
            self.lamps.append((np.array(way, np.float32), power))
        self._sharp, self._soft = walls, blur(walls, 8)

    def seen(self, directions: Field, *, softly: bool = False) -> Field:
        columns = (np.arctan2(directions[:, 0], directions[:, 2]) / (2 * np.pi) + 0.5) * (_SIDE - 1)
        rows = (np.arcsin(directions[:, 1].clip(-1, 1)) / np.pi + 0.5) * (_SIDE - 1)
        places = (rows + 0.5).astype(np.intp) * _SIDE + (columns + 0.5).astype(np.intp)
        return np.take((self._soft if softly else self._sharp).reshape(-1, 3), places, axis=0)

    def falling_on(self, normals: Field) -> Field:
        """Lambert's law, wrapped a little round the sides as a large lamp's light is."""
        ways, powers = (np.stack(part) for part in zip(*self.lamps, strict=True))
        return self.ambient + np.maximum(0.8 * normals @ ways.T + 0.2, 0) @ powers

    def on_fibre(self, tangents: Field, colours: Field, lamp: int) -> Field:
        """A white glint, a coloured one and a diffuse glow (Kajiya and Kay, 1989; Marschner et al., 2003)."""
        way, power = self.lamps[lamp]
        tilt = tangents @ unit(way + np.array([0, 0, 1], np.float32))
        glint, sheen = np.exp(-(((tilt + 0.06) / 0.07) ** 2)), np.exp(-(((tilt - 0.1) / 0.2) ** 2))
        backlit = 1 + 5 * max(-way[2], 0)
        glow = np.sqrt(np.maximum(1 - (tangents @ way) ** 2, 0)) * 0.7 + backlit * sheen
        return power * (0.1 * glint[:, None] + glow[:, None] * colours)
