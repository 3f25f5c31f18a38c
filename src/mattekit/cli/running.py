"""Carrying out `cutout`, `alpha` and `trimap`, on one picture or a folder."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from typer import Exit

from mattekit.batch.recipe import Product, Recipe
from mattekit.cli.matting import Request
from mattekit.errors import OptionError
from mattekit.guides import Guide
from mattekit.io.atomic import check_output, write_bytes, writing
from mattekit.io.folders import has_picture_extension
from mattekit.io.formats import extension_of, format_named
from mattekit.methods import resolve
from mattekit.runtime.threads import set_threads

if TYPE_CHECKING:
    from mattekit.batch.run import Batch


def run(product: Product, request: Request) -> None:
    with _handling(signal.SIGTERM, lambda number, frame: sys.exit(128 + number)):  # unwind, and so tidy up
        if request.image.is_dir():
            _run_folder(product, request)
        else:
            _run_picture(product, request)


def _run_picture(product: Product, request: Request) -> None:
    if not has_picture_extension(Path(request.output)):
        request.image.stat()  # a misspelt folder is the cause, not the options that would have suited it
    for option in ("jobs", "scheduler", "json"):
        if getattr(request, option) is not None and request.image.exists():
            raise OptionError(f"--{option} is for a folder of pictures, and {request.image} is a file")
    set_threads(request.threads)
    output = _output_file(request)
    recipe = _recipe(product, request, extension_of(output))
    if recipe.guide_file and recipe.guide_file.is_dir():
        from mattekit.batch.plan import GuideIndex, only_guide

        matches = GuideIndex(recipe.guide_file).find(request.image.stem)
        recipe = recipe.with_guide_file(only_guide(request.image, matches, recipe.guide_file))
    check_output(output, [request.image, *filter(None, [recipe.guide_file]), *recipe.shared_files()])
    # Python would notice Ctrl-C only after a long call into C. Nothing is written yet, so simply die.
    with (
        _handling(signal.SIGINT, signal.SIG_DFL),
        _handling(signal.SIGTERM, signal.SIG_DFL),
        _without_scipy() if recipe.guide_file else nullcontext(),  # transformers may use it for clicks
    ):
        contents = recipe.render(request.image)
    write_bytes(output, contents)


@contextmanager
def _without_scipy() -> Iterator[None]:
    """Run as the base install does. If numba finds scipy, it loads scipy.linalg for a BLAS that we never call."""
    hidden = sys.modules.setdefault("scipy", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules["scipy"]


def _output_file(request: Request) -> Path:
    if Path(request.output).is_dir() or request.output.endswith(("/", os.sep)):
        return Path(request.output, f"{request.image.stem}.{(request.format or 'png').lower().lstrip('.')}")
    if request.format and format_named(request.format) != format_named(extension_of(request.output)):
        raise OptionError(f"--format {request.format} does not match the name {request.output}")
    return Path(request.output)


def _run_folder(product: Product, request: Request) -> None:
    from mattekit.batch.run import Batch
    from mattekit.cli.progress import follow

    for name in ("distributed.client", "tornado.application"):
        logging.getLogger(name).disabled = True  # their tracebacks repeat what we say in one line
    output = Path(request.output)
    if has_picture_extension(output) and not output.is_dir():
        raise OptionError(f"{request.image} is a folder, so the output must be one too, not {output}")
    recipe = _recipe(product, request, request.format or "png")
    batch = Batch(
        request.image, output, recipe, jobs=request.jobs, threads=request.threads, scheduler=request.scheduler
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


def _recipe(product: Product, request: Request, extension: str) -> Recipe:
    guide = Guide(
        trimap=request.trimap,
        mask=request.mask,
        scribbles=request.scribbles,
        points=[_numbers(text, "--point", "X,Y") for text in request.point or ()] or None,
        not_points=[_numbers(text, "--not-point", "X,Y") for text in request.not_point or ()] or None,
        box=None if request.box is None else _numbers(request.box, "--box", "X0,Y0,X1,Y1"),
        transparent=request.transparent,
        labels=request.labels,
    )
    method = resolve(request.method, solver=request.solver, weights=request.weights, device=request.device)
    return Recipe(
        product=product,
        guide=guide,
        method=method,
        format=extension,
        depth=request.depth,
        background=request.background,
    )


def _numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError:
        raise OptionError(f"{option} takes {form} in pixels, not {text!r}") from None


@contextmanager
def _handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    before = signal.getsignal(number)
    if before != signal.SIG_IGN:  # a shell's background job is meant to ignore Ctrl-C
        signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)
