"""See-through things with a photograph's own detail, as a retoucher makes them by keying its brightness.

Ray-traced glass is clean and painted glass is smooth. From those alone, a network takes anything as busy as a wet bulb
or cut crystal for solid, however plainly the background runs on through it.
"""

import numpy as np

from mattekit.training.generator import materials
from mattekit.training.generator.stage import Field, Stage, blur, depth_in
from mattekit.types import Alpha, Colours


def stand_keyed(stage: Stage, colours: Colours, cover: Alpha) -> None:
    """Make a thing the stage's layer: densest at its rim and where it is bright, and perhaps solid at one end."""
    inside = cover > 0.5
    tone = _standardised(colours.mean(axis=2), inside) * (1 if stage.chance(0.8) else -1)
    detail = _standardised(tone - blur(tone, stage.spread(2, 10)), inside)
    level = stage.uniform(0.1, 0.6) * tone + stage.uniform(0.05, 0.5) * detail
    rim = np.exp(-blur(depth_in(inside), 1) / stage.spread(1, 14))
    density = stage.spread(0.18, 1.5) * np.exp(level) + stage.spread(0.2, 3) * rim
    opacity = 1 - np.exp(-density)

    tint = materials.hsv(stage.uniform(0, 1), stage.spread(0.02, 0.45), stage.uniform(0.6, 1))
    lit = materials.lit(materials.flat(stage, tint), np.exp(stage.uniform(0, 0.4) * (level - 1)))
    own = lit + stage.uniform(0, 0.9) ** 2 * (colours - lit)
    solid = _one_end(stage, inside) if stage.chance(0.5) else 0 * cover
    alpha = cover * (opacity + solid * (1 - opacity))
    stage.layer = np.dstack([(own + solid[..., None] * (colours - own)).clip(0, 1) * alpha[..., None], alpha])
    stage.doubt, stage.unanchored = inside & (solid < 1), 0.4


def _standardised(values: Field, among: Field) -> Field:
    sample = values[among] if among.any() else values
    return np.clip((values - sample.mean()) / (sample.std() + 0.02), -3, 3)


def _one_end(stage: Stage, inside: Field) -> Field:
    """A cap, a stem or a socket."""
    along = (stage.grid() * complex(np.exp(1j * stage.angle()))).real + 3 * stage.swell(60)
    start = np.quantile(along[inside] if inside.any() else along, stage.uniform(0.6, 0.92))
    return np.clip(along - start, 0, 1).astype(np.float32)
