"""Where a run's scenes come from, and in what shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from mattekit.datasets import open_foregrounds
from mattekit.training.augmentation import Compositor
from mattekit.training.config import Config
from mattekit.training.generator import Generator, Sample
from mattekit.training.real.scenes import RealScenes
from mattekit.training.rendering.scenes import RenderedScenes


class Source(Protocol):
    natural: bool
    """Whether its colours and its way up are the world's, and so worth learning."""

    def sample(self, index: int, size: int) -> Sample: ...


class Sources:
    """Pulled and rendered scenes take their shares if they are given. Generated and own ones divide the rest."""

    def __init__(
        self,
        config: Config,
        photos: Path,
        own: Sequence[Path] = (),
        pulled: Path | None = None,
        rendered: Path | None = None,
    ) -> None:
        data, seed = config.data, config.run.seed
        self._shares: dict[Source, float] = {}
        real = None if pulled is None else RealScenes(pulled, photos, seed, data.sheer_share)
        if real:
            self._shares[real] = data.pulled_share
        if rendered:
            self._shares[RenderedScenes(rendered, photos, seed, data.sheer_share, real)] = data.rendered_share
        rest = max(1 - sum(self._shares.values()), 0)
        foregrounds = [item for path in own for item in open_foregrounds(path)]
        generated = data.generated_share if foregrounds else 1
        self._shares[Generator(photos, seed, data.sheer_share)] = rest * generated
        self._shares[Compositor(foregrounds, photos, seed, data.photographic_share)] = rest * (1 - generated)

    def choose(self, rng: np.random.Generator) -> Source:
        return list(self._shares)[rng.choice(len(self._shares), p=list(self._shares.values()))]
