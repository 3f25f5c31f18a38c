"""`mattekit models`."""

from typing import Annotated, Literal

from typer import Argument


def models(
    action: Annotated[
        Literal["fetch"] | None,
        Argument(metavar="[fetch]", help="Download what is missing, for use with no network."),
    ] = None,
) -> None:
    """List the networks and their licences, or fetch them."""
    from mattekit.models.converted import CACHE_VARIABLE, CONVERTED, folder
    from mattekit.models.table import HOSTED, SHIPPED

    if action == "fetch":
        for graph in CONVERTED:
            graph.file()
    rows = [("Model", "Licence", "Here", "What it does")]
    rows += [(network.name, network.licence, "built in", network.purpose) for network in SHIPPED]
    for hosted in HOSTED:
        ready = all(graph.location().exists() for graph in CONVERTED if graph.source is hosted)
        state = "fetched" if ready else f"no ({hosted.megabytes} MB)"
        rows.append((hosted.repository, hosted.licence, state, hosted.purpose))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"\nFetched models are kept in {folder()}")
    print(f"For a machine with no network, copy that folder to it and name it in {CACHE_VARIABLE}.")
