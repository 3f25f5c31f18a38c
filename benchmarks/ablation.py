"""Rerun TransMatting's ablation (Cai et al., table 3) at the compact size.

    python benchmarks/ablation.py PHOTOS DATASET... [--steps N] [--seed S] [--no-hints] [--config F.toml]

The four networks learn from the very same batches for the same number of steps. Prints a Markdown table of
their errors on each data set. The hints carry the trimap too, so --no-hints is the closer match to the paper.
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from mattekit import metrics
from mattekit.methods.transmatting.network.config import ABLATIONS
from mattekit.methods.transmatting.network.model import Network
from mattekit.training.config import PRESETS, changed, read_changes
from mattekit.training.data import Crops, batches
from mattekit.training.machine import open_machine
from mattekit.training.sources import Sources
from mattekit.training.trainer import Trainer
from mattekit.training.validation import ValidationSet

PAPER_SAD = {"baseline": 29.14, "tokens": 27.45, "fusion": 27.21, "both": 26.83}  # on Composition-1k


def trained(config, photos, machine):
    trainers = {}
    for name, changes in ABLATIONS.items():
        variant = changed(config, {"network": changes})
        torch.manual_seed(config.run.seed)
        trainers[name] = Trainer(Network(variant.network), variant, machine)
    with closing(
        batches(Crops(config, Sources(config, photos)), 0, range(config.data.batch), machine.workers)
    ) as stream:
        for _ in track(range(config.schedule.steps), "Training", console=Console(stderr=True)):
            planes = next(stream)
            for trainer in trainers.values():
                trainer.step(planes)
    return {name: trainer.average for name, trainer in trainers.items()}


def print_table(networks, dataset):
    print(f"\n| {dataset.name} | Parameters | SAD | MSE ×1000 | Gradient | Connectivity | The paper's SAD |")
    print("|---" * 7 + "|")
    for name, network in networks.items():
        scores = [metrics.score(*mattes) for mattes in dataset.mattes(network)]
        errors = " | ".join(f"{error:.2f}" for error in np.mean(scores, axis=0) * [1, 1000, 1, 1])
        size = sum(parameter.numel() for parameter in network.parameters())
        print(f"| {name} | {size / 1e6:.2f} M | {errors} | {PAPER_SAD[name]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("datasets", nargs="+", metavar="dataset", help="FOLDER or FOLDER:TRIMAP_SET")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-hints", action="store_true")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    config = changed(
        PRESETS["compact"], read_changes(options.config) if options.config else {}, options.config
    )
    hints, steps = config.network.hints and not options.no_hints, options.steps
    schedule = {"steps": steps, "warm_up_steps": min(config.schedule.warm_up_steps, steps // 10)}
    config = changed(
        config, {"network": {"hints": hints}, "schedule": schedule, "run": {"seed": options.seed}}
    )
    with open_machine(config.run, threads=options.threads) as machine:
        datasets = [ValidationSet(source, machine, hints=hints) for source in options.datasets]
        networks = trained(config, options.photos, machine)
        print(
            f"{steps} steps of {config.data.batch} crops, seed {options.seed}, hints {'on' if hints else 'off'}"
        )
        for dataset in datasets:
            print_table(networks, dataset)


if __name__ == "__main__":
    main()
