"""Whitted's ray tracer (1980) on Embree, giving an environment matte (Zongker et al., 1999).

Every ray splits by Fresnel's equations, so a matte has no sampling noise for a network to learn.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from mattekit.training.generator.stage import Field
from mattekit.training.rendering.files import Render
from mattekit.training.rendering.room import Room
from mattekit.training.rendering.surfaces import Material, Surface, unit
from mattekit.types import Indices

_BOUNCES, _FAINTEST = 14, 0.012
_STEP_OFF = 2e-4  # from a surface, so that a ray does not meet it again
_FILM_INDEX = 1.5


class Camera(NamedTuple):
    """Lengths are in halves of the object's longest side."""

    distance: float
    backdrop: float
    """How far behind the object's middle it stands."""
    spread: float
    """The cosine of the widest angle at which a ray still meets it."""
    side: int
    """Rays along the picture's longer side."""
    shrink: float
    """Rays along a pixel's side."""


class _Rays(NamedTuple):
    pixels: Indices
    origins: Field
    directions: Field
    weights: Field

    def some(self, chosen: np.ndarray) -> "_Rays":
        places = np.flatnonzero(chosen)
        return _Rays(*(np.take(part, places, axis=0) for part in self))


class _Mesh:
    """A surface in triangles."""

    def __init__(self, points: Field, material: Material, scene: EmbreeScene) -> None:
        self.material, self._shape = material, points.shape[1:3]
        numbers = np.arange(points.size // 3, dtype=np.int32).reshape(points.shape[:3])
        a, b, c, d = numbers[:, :-1, :-1], numbers[:, :-1, 1:], numbers[:, 1:, 1:], numbers[:, 1:, :-1]
        self._faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
        along = np.gradient(points, axis=1)
        axes = along if material.kind == "fibre" else np.cross(np.gradient(points, axis=2), along)
        self._axes = unit(axes).reshape(-1, 3)
        TriangleMesh(scene, points.reshape(-1, 3), self._faces)

    def axes(self, faces: Indices, u: Field, v: Field) -> Field:
        """Smooth normals, or a fibre's tangents."""
        corners = np.take(self._axes, np.take(self._faces, faces, axis=0), axis=0)
        return unit(np.einsum("ij,ijk->ik", np.stack([1 - u - v, u, v], axis=1), corners))

    def colours(self, faces: Indices) -> Field:
        """Each sheet takes another part of a texture."""
        if (texture := self.material.texture) is None:
            return np.array(self.material.colour, np.float32)
        (rows, columns), side = self._shape, len(texture)
        sheets, places = np.divmod(self._faces[faces, 0], rows * columns)
        return texture[
            places // columns * side // rows, (places % columns * side // columns + 37 * sheets) % side
        ]


def trace(surfaces: Sequence[Surface], pose: Field, room: Room, camera: Camera) -> Render:
    posed = [surface.points @ pose for surface in surfaces]
    corners = np.concatenate([points.reshape(-1, 3) for points in posed])
    low, high = corners.min(axis=0), corners.max(axis=0)
    middle, half = (low + high) / 2, (high - low).max() / 2
    scene = EmbreeScene()
    meshes = [
        _Mesh(((points - middle) / half).astype(np.float32), surface.material, scene)
        for points, surface in zip(posed, surfaces, strict=True)
    ]
    rays, shape, pitch = _camera_rays((corners - middle) / half, camera)
    count, straight = len(rays.pixels), _landing(rays, camera)
    light, through, shift, weight = (np.zeros((count, planes), np.float32) for planes in (3, 3, 2, 1))

    def add(plane: Field, pixels: Indices, values: Field) -> None:
        for channel in range(plane.shape[1]):
            np.add.at(plane[:, channel], pixels, values[:, channel])

    for _ in range(_BOUNCES):
        hits = scene.run(rays.origins, rays.directions, output=1)
        gone, onward = hits["geomID"] < 0, []
        behind = rays.directions[:, 2] < -camera.spread
        lost, landed = rays.some(gone & ~behind), rays.some(gone & behind)
        add(light, lost.pixels, lost.weights * room.seen(lost.directions))
        add(through, landed.pixels, landed.weights)
        strength = landed.weights[:, 1:2] ** 4  # the strongest path says where a pixel looks
        add(shift, landed.pixels, strength * (_landing(landed, camera) - straight[landed.pixels]))
        add(weight, landed.pixels, strength)
        for number in np.unique(hits["geomID"][~gone]):
            met = hits["geomID"] == number
            own, hit = rays.some(met), {name: values[met] for name, values in hits.items()}
            glow, more = _scatter(own, hit, meshes[number], room, scene)
            add(light, own.pixels, glow)
            onward += more
        if not onward:
            break
        rays = _Rays(*map(np.concatenate, zip(*onward, strict=True)))
        rays = rays.some(rays.weights @ np.full(3, 1 / 3, np.float32) > _FAINTEST)

    shift *= np.array([1, -1], np.float32) / (pitch * camera.shrink * (1 + camera.backdrop / camera.distance))
    planes = (light.clip(0, 4), through.clip(0, 1), shift / (weight + 1e-12))
    size = [round(length / camera.shrink) for length in shape[::-1]]
    shrunk = [cv2.resize(plane.reshape(*shape, -1), size, interpolation=cv2.INTER_AREA) for plane in planes]
    clear = any(surface.material.kind in ("boundary", "film") for surface in surfaces)
    return Render(shrunk[0], shrunk[1], shrunk[2], clear)


def _camera_rays(corners: Field, camera: Camera) -> tuple[_Rays, tuple[int, int], float]:
    """Rays that just cover the object, their rows and columns, and their spacing at its middle."""
    flat = corners[:, :2] * (camera.distance / (camera.distance - corners[:, 2:]))
    pitch = float(np.ptp(flat, axis=0).max() / camera.side)
    (left, bottom), (right, top) = flat.min(axis=0) - 4 * pitch, flat.max(axis=0) + 4 * pitch
    x, y = np.meshgrid(np.arange(left, right, pitch), np.arange(top, bottom, -pitch))
    directions = unit(np.stack([x, y, np.full_like(x, -camera.distance)], axis=-1).astype(np.float32))
    origins = np.tile(np.array([0, 0, camera.distance], np.float32), (x.size, 1))
    rays = _Rays(np.arange(x.size), origins, directions.reshape(-1, 3), np.ones_like(origins))
    return rays, x.shape, pitch


def _landing(rays: _Rays, camera: Camera) -> Field:
    reach = (-camera.backdrop - rays.origins[:, 2:]) / rays.directions[:, 2:]
    return rays.origins[:, :2] + reach * rays.directions[:, :2]


def _scatter(
    rays: _Rays, hit: dict[str, np.ndarray], mesh: _Mesh, room: Room, scene: EmbreeScene
) -> tuple[Field, list[_Rays]]:
    """The light that these rays gather where they meet a surface, and the rays that go on from there."""
    material, ways, colours = mesh.material, rays.directions, mesh.colours(hit["primID"])
    places = rays.origins + hit["tfar"][:, None] * ways
    axes = mesh.axes(hit["primID"], hit["u"], hit["v"])
    if material.kind == "lamp":
        return rays.weights * colours, []
    if material.kind == "fibre":
        glow = room.ambient * colours * np.ones_like(places)
        for lamp, (way, _) in enumerate(room.lamps):
            shaded = scene.run(places + 0.02 * way, np.tile(way, (len(places), 1)), query="OCCLUDED") >= 0
            glow += np.where(shaded, np.float32(0.2), 1)[:, None] * room.on_fibre(axes, colours, lamp)
        return rays.weights * glow, []

    entering = np.einsum("ij,ij->i", hit["Ng"], ways)[:, None] < 0
    sign = np.where(entering, np.float32(1), -1)
    normals, off = axes * sign, unit(hit["Ng"]) * sign * _STEP_OFF
    cosine = np.clip(-np.einsum("ij,ij->i", normals, ways)[:, None], 1e-3, 1)
    mirrored = unit(ways + 2 * cosine * normals)
    if material.kind == "solid":
        shine = material.gloss * room.seen(mirrored, softly=True)
        return rays.weights * ((1 - material.gloss) * colours * room.falling_on(normals) + shine), []

    absorption = np.where(entering, material.outside.absorption, material.inside.absorption).astype(
        np.float32
    )
    weights = rays.weights * np.exp(-absorption * hit["tfar"][:, None])
    ratio = np.float32(material.outside.index / material.inside.index) ** sign
    if material.kind == "film":
        once, _ = fresnel(cosine, np.float32(1 / _FILM_INDEX))
        reflected, bent = 2 * once / (1 + once), ways
    else:
        reflected, onward_cosine = fresnel(cosine, ratio)
        bent = unit(ratio * ways + (ratio * cosine - onward_cosine) * normals)
    scattered = 1 - np.float32(1 - material.haze) ** (1 / np.maximum(cosine, 0.12))
    glow = weights * scattered * colours * room.falling_on(normals) if material.haze else 0 * weights
    weights = weights * (1 - scattered)
    return glow, [
        _Rays(rays.pixels, places + off, mirrored, weights * reflected),
        _Rays(rays.pixels, places - off, bent, weights * (1 - reflected)),
    ]


def fresnel(cosine: Field, ratio: Field | np.float32) -> tuple[Field, Field]:
    """The share of unpolarised light that is reflected, and the refracted ray's cosine.

    `ratio` is the refractive index that the light leaves over the one that it enters.
    """
    onward = np.sqrt(np.maximum(1 - ratio**2 * (1 - cosine**2), 0))
    across = (ratio * cosine - onward) / (ratio * cosine + onward)
    along = (cosine - ratio * onward) / (cosine + ratio * onward)
    return (across**2 + along**2) / 2, onward
