"""The `mattekit` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import io
import logging
import sys
from typing import Annotated

import typer

import mattekit
from mattekit.cli import evaluate, export, foregrounds, matting, models, selection, studio, synthesize, train
from mattekit.cli.help import GroupedHelp
from mattekit.cli.messages import say, tell
from mattekit.errors import MattingError, OptionError
from mattekit.notices import listening

# Plain help: importing rich would double its time.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

app.command(cls=GroupedHelp)(matting.cutout)
app.command(cls=GroupedHelp)(matting.alpha)
app.command(cls=GroupedHelp)(matting.trimap)
app.command()(studio.studio)
app.command()(models.models)
app.command()(evaluate.evaluate)
app.command()(synthesize.synthesize)
app.command()(foregrounds.pull)
app.command()(foregrounds.render)
app.command()(train.train)
app.command()(export.export)
app.command()(selection.label)
app.command()(selection.train_guide)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mattekit {mattekit.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Cut hair, fur, glass and smoke out of photographs."""


class _Log(logging.Handler):
    """Shows what training and the data sets log of their progress."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _fail(cause: str, status: int = 1) -> None:
    say("error: ", cause)
    sys.exit(status)


def main() -> None:
    """Run the command line. Exit status: 0 done, 1 some input failed, 2 wrong usage, 130 interrupted."""
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # on Windows a pipe has a code page, which may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, log = logging.getLogger("mattekit"), _Log()
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    try:
        with listening(tell):
            app(prog_name="mattekit")
    except MattingError as error:
        _fail(error.message, 2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        _fail(cause)
    except MemoryError:
        _fail("out of memory: close other programs, or use a smaller picture")
    finally:
        logger.removeHandler(log)
