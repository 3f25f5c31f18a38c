"""The table of methods. It drives dispatch, the command's help and the docs."""

import dataclasses
from typing import Any

from mattekit.errors import OptionError
from mattekit.methods.base import Method
from mattekit.methods.manifold.options import LE, LLE, LTSA, MVU, CasISO, ClosedForm, Isomap
from mattekit.methods.transmatting.options import Auto, TransMatting

METHODS: dict[str, type[Method]] = {
    method.name: method for method in (Auto, TransMatting, ClosedForm, LLE, LTSA, LE, MVU, Isomap, CasISO)
}


def resolve(method: str | Method, **options: Any) -> Method:
    """The options object for a name, with each of `options` that is not `None` set on it."""
    if not isinstance(method, Method):
        if not isinstance(method, str) or method not in METHODS:
            raise OptionError(f"there is no method {method!r}: choose one of {', '.join(METHODS)}")
        method = METHODS[method]()
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - _option_names(type(method)):
        takers = ", ".join(other.name for other in METHODS.values() if name in _option_names(other))
        raise OptionError(f"the method {method.name} takes no {name}; it is an option of {takers}")
    return dataclasses.replace(method, **given)


def _option_names(method: type[Method]) -> set[str]:
    return {field.name for field in dataclasses.fields(method)}
