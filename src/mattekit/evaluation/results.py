"""What an evaluation found: its means, its table and its JSON."""

import json
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

from mattekit import __version__
from mattekit.datasets import Dataset, Example
from mattekit.datasets.examples import ScoredRegion
from mattekit.evaluation.panels import Panels
from mattekit.metrics import Scores

FORMAT_VERSION = 2
SCORE_HEADINGS = ("SAD", "MSE ×1000", "Gradient", "Connectivity")


class Whole(NamedTuple):
    """The figures by which finding a subject is judged. `mad` is the mean error of alpha over the picture."""

    mad: float
    iou: float
    doubt: str | None


class WholeSummary(NamedTuple):
    mean_mad: float
    median_mad: float
    worst_mad: float
    mean_iou: float

    @classmethod
    def of(cls, pictures: list[Whole]) -> "WholeSummary":
        errors = [picture.mad for picture in pictures]
        return cls(fmean(errors), median(errors), max(errors), fmean(picture.iou for picture in pictures))

    @property
    def cells(self) -> list[str]:
        return [*(f"{1000 * error:.2f}" for error in self[:3]), f"{self.mean_iou:.3f}"]


class Result(NamedTuple):
    """One matte's errors. Another tool's has no time."""

    scores: Scores
    seconds: float | None
    whole: Whole | None = None


class ScoredPicture(NamedTuple):
    example: Example
    results: dict[str, Result]
    panels: Panels | None


class Summary(NamedTuple):
    """A method's means over all pictures, or over those of one transparency."""

    method: str
    transparency: str | None
    pictures: int
    mean: Scores
    seconds: float | None
    whole: WholeSummary | None = None

    @property
    def cells(self) -> list[str]:
        seconds = "–" if self.seconds is None else f"{self.seconds:.3f}"
        return [
            str(self.pictures),
            *score_cells(self.mean),
            *(self.whole.cells if self.whole else ()),
            seconds,
        ]


def score_cells(scores: Scores) -> list[str]:
    """The four errors in the units of published tables."""
    return [f"{value:.2f}" for value in scores._replace(mse=scores.mse * 1000)]


@dataclass(frozen=True)
class Evaluation:
    dataset: Dataset
    region: ScoredRegion
    pictures: list[ScoredPicture]
    guide: str = "trimap"
    edge: str = "auto"

    @property
    def headings(self) -> list[str]:
        """Those of a summary's cells."""
        whole = ("MAD ×1000", "Median", "Worst", "IoU") if self.region == "whole" else ()
        return ["Pictures", *SCORE_HEADINGS, *whole, "s/picture"]

    @property
    def methods(self) -> list[str]:
        return list(self.pictures[0].results)

    @property
    def title(self) -> str:
        region = "whole picture" if self.region == "whole" else "unknown region"
        guide = {"trimap": None, "none": "no guide"}.get(self.guide, f"guided by {self.guide}")
        return ", ".join(filter(None, (self.dataset.layout, self.dataset.trimap_set, guide, region)))

    def summary(self, method: str, transparency: str | None = None) -> Summary:
        chosen = [p.results[method] for p in self.pictures if transparency in (None, p.example.transparency)]
        mean = Scores(*map(fmean, zip(*(result.scores for result in chosen), strict=True)))
        times = [result.seconds for result in chosen if result.seconds is not None]
        whole = [result.whole for result in chosen if result.whole]
        seconds = fmean(times) if times else None
        return Summary(
            method, transparency, len(chosen), mean, seconds, WholeSummary.of(whole) if whole else None
        )

    def summaries(self) -> list[Summary]:
        """The table's rows: each method over all pictures, then over each transparency that the set marks."""
        return [self.summary(method, kind) for method in self.methods for kind in (None, *self._kinds())]

    def to_json(self) -> str:
        document = {
            "format": FORMAT_VERSION,
            "mattekit": __version__,
            "layout": self.dataset.layout,
            "trimap_set": self.dataset.trimap_set,
            "region": self.region,
            "guide": self.guide,
            "edge": self.edge,
            "methods": {method: self._method_json(method) for method in self.methods},
        }
        return json.dumps(document, indent=2) + "\n"

    def _kinds(self) -> list[str]:
        return sorted({kind for picture in self.pictures if (kind := picture.example.transparency)})

    def _method_json(self, method: str) -> dict[str, Any]:
        overall, groups = self.summary(method), [self.summary(method, kind) for kind in self._kinds()]
        wholes = {
            p.example.name: whole._asdict() for p in self.pictures if (whole := p.results[method].whole)
        }
        return {
            "mean": overall.mean._asdict(),
            "seconds_per_picture": overall.seconds,
            "groups": {g.transparency: {"pictures": g.pictures, "mean": g.mean._asdict()} for g in groups},
            "images": {p.example.name: p.results[method].scores._asdict() for p in self.pictures},
            "whole": overall.whole and overall.whole._asdict() | {"images": wholes},
        }
