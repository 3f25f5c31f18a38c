"""The hub's models as ONNX files, each built once and kept in mattekit's cache."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Final, Self

from mattekit.errors import InputError, UnavailableError
from mattekit.io.atomic import write_bytes
from mattekit.messages import Detail
from mattekit.models import hub
from mattekit.models.table import DINOV2, SAM, Hosted

CACHE_VARIABLE: Final = "MATTEKIT_MODELS"
"""The environment variable that names the folder for converted models."""


def folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("mattekit", appauthor=False) / "models")


@dataclass(frozen=True)
class Converted:
    """One graph of a model.

    Attributes:
        source: a pinned model, or the folder of a user's own.
        builder: a function under `graphs`, as "module.function".
        side: of the square picture that it takes.
    """

    source: Hosted | Path
    builder: str
    side: int
    quantised: bool = True

    def using(self, name: str) -> Self:
        """The same graph of another model, in a folder or on the hub."""
        if Path(name).is_dir() or name.count("/") != 1:
            return replace(self, source=Path(name).absolute())
        hub.download(name, hub.CONFIG)
        return replace(self, source=hub.download(name, hub.WEIGHTS).parent)

    def location(self) -> Path:
        """Its name changes with the weights and with the code that builds it, so a stale file is never run."""
        if isinstance(self.source, Hosted):
            identity: object = self.source.checksums
        else:
            try:
                files = [(self.source / name).stat() for name in (hub.CONFIG, hub.WEIGHTS)]
            except OSError as error:
                raise UnavailableError(
                    f"there is no model in {self.source}: {error.filename} is missing"
                ) from error
            identity = self.source, [(file.st_size, file.st_mtime_ns) for file in files]
        digest = hashlib.sha256(ascii((identity, self.quantised, _builders_source())).encode()).hexdigest()
        return folder() / f"{self.builder}-{self.side}-{digest[:16]}.onnx"

    def file(self) -> Path:
        """The ONNX file, fetched and built if need be. Of several processes, one does that and the rest wait."""
        path = self.location()
        if not path.exists():
            from filelock import FileLock

            from mattekit.runtime.ahead import enlist_helpers

            enlist_helpers()  # this is likely a first run, and a download leaves the cores idle
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(path.with_suffix(".lock")):
                    if not path.exists():
                        write_bytes(path, self._build())
            except OSError as error:
                raise UnavailableError(
                    f"cannot keep models in {path.parent} ({error.strerror}): set {CACHE_VARIABLE} to another folder"
                ) from error
        return path

    def _build(self) -> bytes:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        source = hub.fetch(self.source) if isinstance(self.source, Hosted) else self.source
        module, function = self.builder.split(".")
        build = getattr(import_module(f"mattekit.models.graphs.{module}"), function)
        try:
            config = json.loads((source / hub.CONFIG).read_bytes())
            return bytes(build(config, load_file(source / hub.WEIGHTS), self.side, self.quantised))
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{source} is damaged or is another kind of model", Detail(f" ({error})")
            ) from error


@cache
def _builders_source() -> list[str]:
    return [path.read_text("utf-8") for path in sorted(Path(__file__).with_name("graphs").glob("*.py"))]


THINGS: Final = Converted(DINOV2, "dinov2.encoder", 448)
MATERIALS: Final = Converted(DINOV2, "dinov2.encoder", 224)
OUTLINES: Final = Converted(SAM, "hiera.encoder", 512)
CLICKS_ENCODER: Final = Converted(SAM, "hiera.encoder", 1024)
CLICKS_DECODER: Final = Converted(SAM, "sam.decoder", 1024, quantised=False)

CONVERTED: Final = (THINGS, MATERIALS, OUTLINES, CLICKS_ENCODER, CLICKS_DECODER)
