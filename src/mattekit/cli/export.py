"""`mattekit export`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mattekit.errors import needs_extra


def export(
    run: Annotated[Path, Argument(help="A run's folder, for its best checkpoint, or one checkpoint.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL.onnx", help="The model to write.")],
    half: Annotated[bool, Option("--half", help="Store the weights in 16 bits.")] = False,
) -> None:
    """Write a trained network as an ONNX model for --weights."""
    from mattekit.io.atomic import check_output

    with needs_extra("train", "exporting"):
        from mattekit.training.checkpoints import BEST, LAST
        from mattekit.training.export import export_network
        from mattekit.training.weights import load_network, weights_file

    source = weights_file(run)
    check_output(output, [source, source.with_name(BEST), source.with_name(LAST)])
    difference = export_network(load_network(source), output, half=half)
    logging.getLogger("mattekit").info(
        f"wrote {output} from {source}; it is within {difference:.0e} of torch"
    )
