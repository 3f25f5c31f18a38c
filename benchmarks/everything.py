"""Run every timing benchmark in turn: python benchmarks/everything.py ALPHAMATTING PHOTOS > figures.md

It takes about half an hour, and nothing else should run meanwhile. The studio needs `chromium` on the PATH.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from measuring import EXAMPLES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", help="the alphamatting.com training set")
    parser.add_argument("photos", help="any folder of photographs, for backgrounds")
    options = parser.parse_args()
    dataset = options.dataset
    benchmarks = {
        "methods": [dataset],
        "command": [dataset],
        "foreground": [dataset, options.photos],
        "masks": [dataset],
        "finishing": [dataset],
        "metrics": [],
        "scaling": [],
        "large": [dataset],
        "batch": [dataset],
        "studio": [EXAMPLES / "photo.png", EXAMPLES / "trimap.png"],
        "kernels": [],
    }
    for name, arguments in benchmarks.items():
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments], check=True)


if __name__ == "__main__":
    main()
