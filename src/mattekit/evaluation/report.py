"""One self-contained HTML page: the table, then every picture, worst first."""

import base64
from statistics import fmean

import jinja2

from mattekit.evaluation.results import (
    SCORE_HEADINGS,
    Evaluation,
    ScoredPicture,
    score_cells,
)


def render_report(evaluation: Evaluation) -> str:
    """The page. It has pictures if the evaluation was `illustrated`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mattekit.evaluation", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(base64=lambda data: base64.b64encode(data).decode(), cells=score_cells)
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        pictures=sorted(evaluation.pictures, key=_mean_sad, reverse=True),
        score_headings=SCORE_HEADINGS,
        summary_headings=evaluation.headings,
    )


def _mean_sad(picture: ScoredPicture) -> float:
    return fmean(result.scores.sad for result in picture.results.values())
