"""How a guide, a method or a whole job answers for the files, models and memory that it needs."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self


class Footprint(NamedTuple):
    """The bytes that some work adds to a process: for its models, and at the peak for each pixel."""

    models: int = 0
    per_pixel: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Part:
    """A frozen set of options, named as the public keywords are, and the parts that it holds.

    A subclass states only its own needs. Batches and the command ask the whole, and never what kind a part is.

    Attributes:
        paired_options: those that name a file for each picture, which a batch may take from a folder.
        shared_options: those that name one file for all pictures.
    """

    paired_options: ClassVar[tuple[str, ...]] = ()
    shared_options: ClassVar[tuple[str, ...]] = ()

    def own_footprint(self) -> Footprint:
        return Footprint()

    def own_models(self) -> object:
        """What identifies the models that are neither shipped nor an option's file: plain values, or a folder."""
        return None

    def load_own_models(self) -> None:
        """Load, once for each process, what every picture will need."""

    def parts(self) -> list["Part"]:
        """This part, and all inside it that will run."""
        return [self, *(part for inner in self._inner().values() for part in inner.parts())]

    def footprint(self) -> Footprint:
        return Footprint(*map(sum, zip(*(part.own_footprint() for part in self.parts()), strict=True)))

    def load_models(self) -> None:
        for part in self.parts():
            part.load_own_models()

    def paired_inputs(self) -> dict[str, Any]:
        """Each paired option that was given, be it a path or pixels."""
        given = ((name, getattr(part, name)) for part in self.parts() for name in part.paired_options)
        return {name: value for name, value in given if value is not None}

    def paired_files(self) -> dict[str, Path]:
        return _paths(self.paired_inputs())

    def shared_files(self) -> dict[str, Path]:
        return _paths({name: getattr(part, name) for part in self.parts() for name in part.shared_options})

    def with_options(self, **options: Any) -> Self:
        """A copy in which each option is replaced, in whichever part has it."""
        own = {field.name: options[field.name] for field in dataclasses.fields(self) if field.name in options}
        inner: dict[str, Any] = {name: part.with_options(**options) for name, part in self._inner().items()}
        return dataclasses.replace(self, **inner | own)

    def _inner(self) -> dict[str, "Part"]:
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, Part)}


def _paths(options: dict[str, Any]) -> dict[str, Path]:
    return {name: Path(value) for name, value in options.items() if isinstance(value, str | os.PathLike)}
