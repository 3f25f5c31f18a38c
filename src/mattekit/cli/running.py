"""Carrying out `cutout`, `alpha` and `trimap`, on one picture or a folder."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from typer import Exit

from mattekit.cli.request import Request
from mattekit.errors import OptionError
from mattekit.io.atomic import check_output, write_bytes, writing
from mattekit.io.folders import has_picture_extension
from mattekit.io.formats import extension_of, format_named
from mattekit.job import Job, JobOptions, Product
from mattekit.methods import resolve
from mattekit.runtime.threads import set_threads

if TYPE_CHECKING:
    from mattekit.batch.run import Batch


@contextmanager
def _handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    before = signal.getsignal(number)
    if before != signal.SIG_IGN:  # a shell's background job is meant to ignore Ctrl-C
        signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def _unwind(number: int, frame: object) -> None:
    """Exit by an exception, and so tidy up."""
    sys.exit(128 + number)


@_handling(signal.SIGTERM, _unwind)
def run_picture(product: Product, request: Request) -> None:
    if not has_picture_extension(Path(request.output)):
        request.image.stat()  # a misspelt folder is the cause, not the options that would have suited it
    for option in ("jobs", "scheduler", "json"):
        if getattr(request, option) is not None and request.image.exists():
            raise OptionError(f"--{option} is for a folder of pictures, and {request.image} is a file")
    set_threads(request.threads)
    output = _output_file(request)
    job = _job(product, request, extension_of(output))
    for name, folder in job.paired_files().items():
        if folder.is_dir():
            from mattekit.batch.plan import GuideIndex, only_guide

            matches = GuideIndex(folder).find(request.image.stem)
            job = job.with_options(**{name: only_guide(request.image, matches, folder)})
    check_output(output, [request.image, *job.paired_files().values(), *job.shared_files().values()])
    # Python would notice Ctrl-C only after a long call into C. Nothing is written yet, so simply die.
    with _handling(signal.SIGINT, signal.SIG_DFL), _handling(signal.SIGTERM, signal.SIG_DFL):
        contents = job.render(request.image)
    write_bytes(output, contents)


def _output_file(request: Request) -> Path:
    if Path(request.output).is_dir() or request.output.endswith(("/", os.sep)):
        return Path(request.output, f"{request.image.stem}.{(request.format or 'png').lower().lstrip('.')}")
    if request.format and format_named(request.format) != format_named(extension_of(request.output)):
        raise OptionError(f"--format {request.format} does not match the name {request.output}")
    return Path(request.output)


@_handling(signal.SIGTERM, _unwind)
def run_batch(product: Product, request: Request) -> None:
    from mattekit.batch.run import Batch
    from mattekit.cli.progress import follow

    for name in ("distributed.client", "tornado.application"):
        logging.getLogger(name).disabled = True  # their tracebacks repeat what we say in one line
    output = Path(request.output)
    if has_picture_extension(output) and not output.is_dir():
        raise OptionError(f"{request.image} is a folder, so the output must be one too, not {output}")
    job = _job(product, request, request.format or "png")
    batch = Batch(
        request.image, output, job, jobs=request.jobs, threads=request.threads, scheduler=request.scheduler
    )
    with ExitStack() as stack:
        json_lines: TextIO | None = sys.stdout if request.json == "-" else None
        if request.json not in (None, "-"):
            json_lines = stack.enter_context(_json_file(Path(str(request.json)), batch))
        if follow(stack.enter_context(closing(batch.run())), len(batch.items), json_lines):
            raise Exit(1)


@contextmanager
def _json_file(path: Path, batch: "Batch") -> Iterator[TextIO]:
    batch.check_not_inputs([path])
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)  # it may belong in the new output folder
        file = path.open("w")
    try:
        yield file
    finally:
        with suppress(OSError):  # every line was flushed, so a full disk has been reported
            file.close()


def _job(product: Product, request: Request, extension: str) -> Job:
    options = {name: value for name, value in vars(request).items() if name in JobOptions.__optional_keys__}
    options |= {
        "product": product,
        "format": extension,
        "method": resolve(
            request.method, solver=request.solver, weights=request.weights, device=request.device
        ),
        "points": [_numbers(text, "--point", "X,Y") for text in request.point or ()],
        "not_points": [_numbers(text, "--not-point", "X,Y") for text in request.not_point or ()],
        "box": None if request.box is None else _numbers(request.box, "--box", "X0,Y0,X1,Y1"),
    }
    return Job.of(**{name: value for name, value in options.items() if value is not None})


def _numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError:
        raise OptionError(f"{option} takes {form} in pixels, not {text!r}") from None
