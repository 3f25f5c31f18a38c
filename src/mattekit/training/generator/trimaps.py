"""Trimaps as people and programs make them. Every step only turns known pixels into unknown ones."""

import cv2
import numpy as np

from mattekit.training.generator.stage import Stage, depth_in
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Mask, Trimap

TOLERANCE = 2 / 255
"""How far from 0 or 1 the matte may be where the trimap calls it known."""


def make_trimap(stage: Stage, alpha: Alpha) -> Trimap:
    match stage.choose({"exact": 8, "tight": 20, "middling": 49, "wide": 11, "lopsided": 12}):
        case "exact":
            margins = stage.uniforms(0.5, 2.5, 2)
        case "tight":
            margins = stage.length(2, 6) * np.exp(0.25 * stage.normals(2))
        case "middling":
            margins = stage.spread(4.5, 16) * np.exp(0.22 * stage.normals(2))
        case "wide":
            margins = stage.spread(14, 45) * np.exp(0.3 * stage.normals(2))
        case _:
            margins = stage.rng.permutation(np.array([stage.spread(1, 5), stage.spread(8, 45)]))
    style = stage.choose({"even": 49, "uneven": 26, "brushed": 11, "polygonal": 10, "scribbled": 4})
    foreground = _known(stage, (alpha >= 1 - TOLERANCE) & ~stage.doubt, float(margins[0]), style)
    background = _known(stage, (alpha <= TOLERANCE) & ~stage.doubt, float(margins[1]), style)
    trimap = np.full(alpha.shape, UNKNOWN, np.uint8)
    match stage.choose(
        {"both": 0.98 - stage.unanchored, "no foreground": stage.unanchored, "no background": 0.02}
    ):
        case "no foreground":
            foreground[:] = False
        case "no background":
            background[:] = False
    trimap[foreground], trimap[background] = FOREGROUND, BACKGROUND
    return trimap


def _known(stage: Stage, pure: Mask, margin: float, style: str) -> Mask:
    """The part of a pure region that someone would vouch for."""
    depth = depth_in(pure)
    if style == "scribbled":  # strokes that wander along a contour of the region
        course = depth * np.exp(0.3 * stage.swell(60)) - (margin + stage.spread(5, 40))
        return (np.abs(course) < stage.spread(1.5, 6)) & (stage.swell(50) > -0.3) & pure
    if style == "even":
        known = depth > margin
    else:
        known = depth > margin * np.exp(stage.uniform(0.2, 0.6) * stage.swell(stage.length(20, 90)))
    canvas = known.view(np.uint8)
    if style == "brushed":
        _dab(stage, canvas, stage.count(8, 40), 1.5 * margin + 3)
    if stage.chance(0.15):
        _dab(stage, canvas, stage.count(1, 3), stage.spread(15, 55))
    if style == "polygonal":
        outlines, _ = cv2.findContours(canvas, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        slack = min(margin + 1, 10)
        canvas[:] = 0
        cv2.fillPoly(canvas, [cv2.approxPolyDP(outline, slack, True) for outline in outlines], 1)
        known &= pure
    if stage.chance(0.4):
        _, labels, statistics, _ = cv2.connectedComponentsWithStats(canvas, connectivity=4)
        known &= np.take(
            statistics[:, cv2.CC_STAT_AREA] > stage.spread(10, 1200), np.asarray(labels, np.int32)
        )
    return known


def _dab(stage: Stage, known: Trimap, count: int, radius: float) -> None:
    """Rub out round patches along a known region's border."""
    border = cv2.findNonZero(known - cv2.erode(known, np.ones((3, 3), np.uint8)))
    if border is not None:
        for x, y in border.reshape(-1, 2)[stage.rng.integers(len(border), size=count)].tolist():
            cv2.circle(known, (x, y), round(radius * stage.uniform(0.5, 1.1)), 0, cv2.FILLED)
