"""Rerun the experiments of "Patch Alignment Manifold Matting" (Li et al.) at 160×120.

    python benchmarks/pamm_paper.py ALPHAMATTING [--trimap-set Trimap1] [--plot docs/images/pamm-paper.png]

Prints the tables of docs/pamm-paper.md, which gives the protocol. pamm_paper.csv holds the paper's tables III
and IV.
"""

import argparse
import csv
import dataclasses
import functools
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mattekit import CasISO, ClosedForm, Isomap, metrics
from mattekit.datasets import open_dataset
from mattekit.imaging.resampling import resize
from mattekit.methods import resolve
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN

SIZE = 120, 160
METHODS = "closed-form", "lle", "ltsa", "le", "mvu", "isomap", "casiso"
DIMENSIONS = (3, 2), (3, 3), (4, 2), (4, 3), (5, 2), (5, 3)
SWEEPS = {"iterations": (10, 25, 50, 100, 150, 250, 500, 1000), "spacing": (1, 2, 3), "window": (3, 5, 7)}


def shrink(scene):
    """Colours, trimap and truth by area averaging. A pixel stays known only if all that it covers is."""
    trimap = np.full(SIZE, UNKNOWN, np.uint8)
    for label in (BACKGROUND, FOREGROUND):
        trimap[resize(scene.trimap != label, *SIZE) == 0] = label
    return np.rint(resize(scene.colours, *SIZE) * 255) / 255, trimap, resize(scene.alpha, *SIZE)


def scorer(pictures):
    """A function from a method to each picture's SAD and MSE, in the paper's units."""

    @functools.cache
    def score(method):
        pairs = [(method.matte(colours, trimap), truth) for colours, trimap, truth in pictures]
        return {
            "sad": np.array([1000 * metrics.sad(*pair) for pair in pairs]),
            "mse": np.array([metrics.mse(*pair) for pair in pairs]),
        }

    return score


def published(names):
    """The paper's figures for the named pictures, by method and metric."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        rows = {(row["metric"], row["picture"]): row for row in csv.DictReader(file)}
    return {
        method: {
            metric: np.array([float(rows[metric, name][method]) for name in names])
            for metric in ("sad", "mse")
        }
        for method in METHODS
    }


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(map(str, columns))} |\n|---|{'--:|' * len(columns)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |", flush=True)


def mean_rows(series):
    """Table rows from `{label: a list of scores, one for each column}`."""
    return {
        f"{metric.upper()}, {label}": [format(scores[metric].mean(), style) for scores in columns]
        for metric, style in (("sad", ".1f"), ("mse", ".4f"))
        for label, columns in series.items()
    }


def compare_methods(score, paper):
    series = {"paper": [paper[name] for name in METHODS]}
    for solver in ("nesterov", "multigrid"):
        series[solver] = [score(resolve(name, solver=solver)) for name in METHODS]
    rows = mean_rows(series)
    rows["Correlation of log SAD, paper and nesterov"] = [
        f"{np.corrcoef(np.log(theirs['sad']), np.log(ours['sad']))[0, 1]:.2f}"
        for theirs, ours in zip(series["paper"], series["nesterov"], strict=True)
    ]
    print_table("Method", METHODS, rows)


def compare_dimensions(score):
    scores = [score(CasISO(dimensions=stages, solver="nesterov")) for stages in DIMENSIONS]
    print_table("Dimensions", [f"3-{a}-{b}" for a, b in DIMENSIONS], mean_rows({"casiso": scores}))


def varied(method, option, value):
    changes = {option: value}
    if option == "window" and hasattr(method, "neighbours"):  # the same share of the other pixels
        changes["neighbours"] = method.neighbours * (value * value - 1) // 8
    return dataclasses.replace(method, **changes)


def sweep(score, option, axes):
    values = SWEEPS[option]
    series = {
        method.name: [score(varied(method(solver="nesterov"), option, value)) for value in values]
        for method in (ClosedForm, Isomap, CasISO)
    }
    print_table(option.capitalize(), values, mean_rows(series))
    for name, columns in series.items():
        axes.plot(values, [1000 * scores["mse"].mean() for scores in columns], marker=".", label=name)
    if option == "iterations":
        axes.set_xscale("log")
    else:
        axes.set_xticks(values)
    axes.set(xlabel=option, ylim=(0, 1.1 * axes.dataLim.ymax))
    axes.grid(alpha=0.3)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--trimap-set")
    parser.add_argument("--plot", type=Path, default=Path("pamm-paper.png"))
    options = parser.parse_args()
    dataset = open_dataset(options.dataset, options.trimap_set)
    paper = published([example.name for example in dataset])
    score = scorer([shrink(example.load()) for example in dataset])

    print(f"{len(dataset)} pictures, {dataset.trimap_set}")
    compare_methods(score, paper)
    compare_dimensions(score)
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    panels = figure.subplots(1, len(SWEEPS))
    for option, axes in zip(SWEEPS, panels, strict=True):
        sweep(score, option, axes)
    panels[0].set_ylabel("mean MSE × 1000")
    panels[0].legend()
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.plot, dpi=90)


if __name__ == "__main__":
    main()
