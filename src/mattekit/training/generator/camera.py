"""The lens, which changes the matte along with the colours, and the sensor, which changes only the colours."""

import math
from functools import cache

import cv2
import numpy as np

from mattekit.runtime.compiler import kernel
from mattekit.training.generator.stage import Field, Stage, blur
from mattekit.types import Alpha, Colours, Floats

_TOE = 0.04  # keeps the tone curve from being infinitely steep at black, as sRGB does


def defocus(picture: Field, radius: float) -> Field:
    """Spread each point over a disc."""
    steps = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    disc = np.clip(radius + 0.5 - np.hypot(steps, steps[:, None]), 0, 1)
    return cv2.filter2D(picture, -1, disc / disc.sum())


def _smear(picture: Field, length: float, angle: float) -> Field:
    steps = np.arange(-math.ceil(length / 2), math.ceil(length / 2) + 1)
    offsets = (steps + 1j * steps[:, None]) * np.exp(1j * angle)
    line = np.clip(1 - np.abs(offsets.imag), 0, 1) * np.clip(length / 2 + 0.5 - np.abs(offsets.real), 0, 1)
    return cv2.filter2D(picture, -1, line / line.sum())


def through_lens(stage: Stage) -> tuple[Colours, Alpha]:
    """Blur the layer and part it into straight colours and a matte. Premultiplied, the two blur alike."""
    layer = blur(stage.layer, stage.spread(0.38, 0.85) * math.sqrt(stage.zoom))
    match stage.choose({"sharp": 83, "shallow": 11, "defocus": 3.5, "motion": 2.5}):
        case "shallow":
            share = cv2.merge([np.clip(0.3 + 0.7 * stage.swell(150), 0, 1)] * 4)
            layer += share * (blur(layer, stage.length(0.9, 2.6)) - layer)
        case "defocus":
            layer = defocus(layer, stage.spread(1.2, 4.5))
        case "motion":
            layer = _smear(layer, stage.spread(3, 12), stage.angle())
    if stage.chance(0.35):
        _wrap_light(stage, layer)
    foreground, alpha = _nearby_colours(layer), np.empty_like(stage.ones)
    _unpremultiply(layer, foreground, alpha)
    return foreground, alpha


def _nearby_colours(layer: Field) -> Field:
    """Colours for the clear pixels, so that resizing the foreground later brings no dark fringe."""
    coarse = blur(cv2.resize(layer, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA), 1.5)
    coarse += 1e-3 * coarse.mean(axis=(0, 1))
    return np.minimum(cv2.resize(coarse[..., :3] / (coarse[..., 3:] + 1e-12), layer.shape[:2]), 1)


def _wrap_light(stage: Stage, layer: Field) -> None:
    """Rims and thin fibres reflect what is behind them, and so take on some of its colour."""
    alpha = layer[..., 3].copy()
    share = stage.uniform(0.05, 0.35) * (1 - blur(alpha, stage.length(0.8, 4)))
    surroundings = cv2.cvtColor(blur(stage.background, stage.spread(4, 20)), cv2.COLOR_RGB2RGBA)
    layer += cv2.merge([share] * 4) * (surroundings * cv2.merge([alpha] * 4) - layer)


@kernel
def _unpremultiply(layer: Floats, foreground: Colours, alpha: Alpha) -> None:
    for y in range(layer.shape[0]):
        for x in range(layer.shape[1]):
            opacity = layer[y, x, 3]
            clear = opacity < 1e-3
            alpha[y, x] = 0.0 if clear else 1.0 if opacity > 0.999 else opacity
            if not clear:
                for c in range(3):
                    foreground[y, x, c] = min(max(layer[y, x, c] / opacity, 0.0), 1.0)


def expose(stage: Stage, foreground: Colours, alpha: Alpha) -> Colours:
    """Meter and white-balance the scene, imperfectly. Changes the stage's background and returns the foreground."""
    covered = float(alpha.mean())
    near = np.mean(cv2.mean(foreground, (alpha > 0).view(np.uint8))[:3])
    brightness = covered * near + (1 - covered) * np.mean(cv2.mean(stage.background)[:3])
    gain = np.clip(stage.spread(0.18, 0.5) / (brightness + 0.01), 0.5, 2)
    light = np.diag(gain * np.exp(0.1 * stage.normals(3)))
    stage.background = np.minimum(cv2.transform(stage.background, light), 1)
    stage.plate = np.minimum(cv2.transform(stage.plate, light), 1)
    return np.minimum(cv2.transform(foreground, light), 1)


def photograph(stage: Stage, foreground: Colours, alpha: Alpha, *, linear: bool) -> Colours:
    """The composite in 8 bits. A lens mixes `linear` light; an editor mixes the stored values."""
    if linear:
        gamma = stage.uniform(1.7, 2.3)
        near, far = ((colours + _TOE) ** gamma for colours in (foreground, stage.background))
        picture = cv2.blendLinear(near, far, alpha, 1 - alpha) ** (1 / gamma) - _TOE
    else:
        picture = cv2.blendLinear(foreground, stage.background, alpha, 1 - alpha)
    return record(stage, picture)


def second_exposure(stage: Stage) -> Colours:
    """The plate, as it is after being aligned and matched: a little off in place, focus and light."""
    matrix = np.eye(2, 3) + stage.spread(0.05, 0.8) * stage.normals(2, 3) * [
        1 / stage.size,
        1 / stage.size,
        1,
    ]
    plate = cv2.warpAffine(
        stage.plate, matrix, stage.ones.shape, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    if stage.chance(0.2):
        plate = blur(plate, stage.spread(0.4, 1.2))
    light = stage.spread(0.003, 0.06) * stage.swell(stage.spread(60, 300))[..., None]
    return record(stage, plate * np.exp(light + stage.spread(0.002, 0.02) * stage.normals(3)))


def record(stage: Stage, picture: Field) -> Colours:
    """Noise, sharpening and compression, in 8 bits."""
    clean = stage.chance(0.55)
    noise = stage.spread(0.001, 0.006) if clean else stage.spread(0.002, 0.022)
    picture = cv2.scaleAdd(_sensor_noise(stage), noise, picture)
    if not clean and stage.chance(0.4):
        amount = stage.uniform(0.2, 1)
        picture = cv2.addWeighted(picture, 1 + amount, blur(picture, stage.uniform(0.6, 1.5)), -amount, 0)
    stored: Field = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
    if not clean and stage.chance(0.25):
        luma, *chroma = cv2.split(cv2.cvtColor(stored, cv2.COLOR_RGB2YCrCb))
        sigma = stage.uniform(0.5, 1.2)
        stored = cv2.cvtColor(cv2.merge([luma, *(blur(c, sigma) for c in chroma)]), cv2.COLOR_YCrCb2RGB)
    elif not clean and stage.chance(0.65):
        options = [cv2.IMWRITE_JPEG_QUALITY, stage.count(60, 97)]
        _, data = cv2.imencode(".jpg", cv2.cvtColor(stored, cv2.COLOR_RGB2BGR), options)
        stored = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return np.divide(stored, 255, dtype=np.float32)


def _sensor_noise(stage: Stage) -> Field:
    top, left = stage.rng.integers(256, size=2)
    noise = _noise_bank(stage.size + 256)[top : top + stage.size, left : left + stage.size]
    return 1.6 * blur(noise, 0.6) if stage.chance(0.4) else noise


@cache
def _noise_bank(side: int) -> Floats:
    """Demosaicing leaves part of the noise common to the three channels."""
    noise = np.random.default_rng(0).standard_normal((side, side, 4), np.float32)
    return 0.8 * noise[..., :3] + 0.6 * noise[..., 3:]
