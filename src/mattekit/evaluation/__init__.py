"""Score methods, or other tools' mattes, over a data set."""

from mattekit.evaluation.report import render_report
from mattekit.evaluation.results import Evaluation
from mattekit.evaluation.run import evaluate

__all__ = ["Evaluation", "evaluate", "render_report"]
