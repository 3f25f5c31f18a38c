"""Carrying out `cutout`, `alpha` and `trimap`, on one picture or a batch."""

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
from mattekit.io import Picture, read_picture
from mattekit.io.atomic import check_output, write_bytes, writing
from mattekit.io.folders import has_picture_extension
from mattekit.io.formats import extension_of, format_named
from mattekit.job import Job, JobOptions, Product
from mattekit.methods import resolve
from mattekit.runtime.threads import set_threads

if TYPE_CHECKING:
    from mattekit.batch.run import Batch

_STANDARD = "-"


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


def is_batch(request: Request) -> bool:
    """One picture counts if it goes into a batch's folder or has a batch's options: a shell's * may match only one."""
    image, output = request.images[0], Path(request.output)
    if len(request.images) > 1 or (image != _STANDARD and Path(image).is_dir()):
        return True
    if image == _STANDARD or not _names_folder(request.output):
        return False
    from mattekit.batch.journal import JOURNAL_NAME

    return bool(_batch_options(request)) or (output / JOURNAL_NAME).exists()


def _batch_options(request: Request) -> list[str]:
    return [option for option in ("jobs", "scheduler", "json") if getattr(request, option) is not None]


def _names_folder(output: str) -> bool:
    return output != _STANDARD and (Path(output).is_dir() or output.endswith(("/", os.sep)))


@_handling(signal.SIGTERM, _unwind)
def run_picture(product: Product, request: Request) -> None:
    image = None if request.images == [_STANDARD] else Path(request.images[0])
    if image and not has_picture_extension(Path(request.output)):
        image.stat()  # a misspelt folder is the cause, not the options that would have suited it
    for option in _batch_options(request):
        raise OptionError(f"--{option} is for a folder of outputs, and this is one picture")
    set_threads(request.threads)
    output = _output_file(request, image)
    job = _job_of_one(
        _options(product, request, extension_of(output) if output else None), request.boxes, image
    )
    if output:
        inputs = [image, request.boxes, *job.paired_files().values(), *job.shared_files().values()]
        check_output(output, filter(None, inputs))
    # Python would notice Ctrl-C only after a long call into C. Nothing is written yet, so simply die.
    with _handling(signal.SIGINT, signal.SIG_DFL), _handling(signal.SIGTERM, signal.SIG_DFL):
        contents = job.render(image or _standard_input())
    if output:
        write_bytes(output, contents)
    else:
        _write_standard_output(contents)


def _output_file(request: Request, image: Path | None) -> Path | None:
    if request.output == _STANDARD:
        if sys.stdout.isatty():
            raise OptionError("standard output is a terminal: send it to a file or a pipe")
        return None
    if _names_folder(request.output):
        if image is None:
            raise OptionError(f"standard input has no name to take in {request.output}: name the output file")
        return Path(request.output, f"{image.stem}.{(request.format or 'png').lower().lstrip('.')}")
    if request.format and format_named(request.format) != format_named(extension_of(request.output)):
        raise OptionError(f"--format {request.format} does not match the name {request.output}")
    return Path(request.output)


def _job_of_one(options: dict[str, Any], boxes: Path | None, image: Path | None) -> Job:
    """The job, with the picture's own from any folder of guides or table of boxes."""
    from mattekit.batch.pairing import Pairing, job_for_each

    job = job_for_each(options, boxes)
    folders = {name: path for name, path in job.paired_files().items() if path.is_dir()}
    if not (folders or boxes):
        return job
    if image is None:
        raise OptionError(
            f"standard input has no name to look for in {boxes or next(iter(folders.values()))}"
        )
    return job.with_options(**Pairing({image.stem: [image]}, folders, boxes).options(image, image.stem))


def _standard_input() -> Picture:
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("standard input is no file or pipe: send a picture to it, or name one")
    return read_picture(sys.stdin.buffer.read(), "standard input")


def _write_standard_output(contents: bytes) -> None:
    with writing("standard output"):
        left = memoryview(contents)
        while left:  # past Python's buffer, which would fail again at exit
            left = left[os.write(sys.stdout.fileno(), left) :]


@_handling(signal.SIGTERM, _unwind)
def run_batch(product: Product, request: Request) -> None:
    from mattekit.batch.run import Batch
    from mattekit.cli.progress import follow

    for name in ("distributed.client", "tornado.application"):
        logging.getLogger(name).disabled = True  # their tracebacks repeat what we say in one line
    output = Path(request.output)
    if _STANDARD in request.images:
        raise OptionError("standard input must be the only picture")
    if request.output == _STANDARD or (has_picture_extension(output) and not output.is_dir()):
        raise OptionError(
            f"{request.images[0]} is a folder, so the output must be one too, not {output}"
            if len(request.images) == 1
            else f"there are {len(request.images)} pictures, so the output must be a folder, not {output}"
        )
    batch = Batch(
        list(map(Path, request.images)),
        output,
        _options(product, request, None),
        boxes=request.boxes,
        overwrite=request.overwrite,
        jobs=request.jobs,
        threads=request.threads,
        scheduler=request.scheduler,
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


def _options(product: Product, request: Request, extension: str | None) -> dict[str, Any]:
    """The job's options. Those not given keep the job's own defaults."""
    options = {name: value for name, value in vars(request).items() if name in JobOptions.__optional_keys__}
    options |= {
        "product": product,
        "format": extension or request.format,
        "method": resolve(
            request.method, solver=request.solver, weights=request.weights, device=request.device
        ),
        "points": [_numbers(text, "--point", "X,Y") for text in request.point or ()],
        "not_points": [_numbers(text, "--not-point", "X,Y") for text in request.not_point or ()],
        "box": None if request.box is None else _numbers(request.box, "--box", "X0,Y0,X1,Y1"),
    }
    return {name: value for name, value in options.items() if value is not None}


def _numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError:
        raise OptionError(f"{option} takes {form} in pixels, not {text!r}") from None
