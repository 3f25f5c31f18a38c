"""Carrying out `cutout`, `alpha` and `trimap`."""

from mattekit.batch.recipe import Product, Recipe
from mattekit.cli.matting import Request
from mattekit.errors import OptionError
from mattekit.guides import Guide
from mattekit.io.atomic import check_output, write_bytes
from mattekit.io.formats import extension_of
from mattekit.methods import resolve
from mattekit.threads import set_threads


def run(product: Product, request: Request) -> None:
    set_threads(request.threads)
    recipe = Recipe(
        product=product,
        guide=Guide(
            trimap=request.trimap,
            mask=request.mask,
            scribbles=request.scribbles,
            points=[_numbers(text, "--point", "X,Y") for text in request.point or ()] or None,
            not_points=[_numbers(text, "--not-point", "X,Y") for text in request.not_point or ()] or None,
            box=None if request.box is None else _numbers(request.box, "--box", "X0,Y0,X1,Y1"),
            transparent=request.transparent,
            labels=request.labels,
        ),
        method=resolve(request.method, solver=request.solver, weights=request.weights, device=request.device),
        format=extension_of(request.output),
        depth=request.depth,
        background=request.background,
    )
    check_output(request.output, recipe.inputs(request.image))
    write_bytes(request.output, recipe.render(request.image))


def _numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number, _ in zip(text.split(","), form.split(","), strict=True))
    except ValueError:
        raise OptionError(f"{option} takes {form} in pixels, not {text!r}") from None
