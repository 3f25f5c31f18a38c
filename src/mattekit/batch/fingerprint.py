"""Short digests that change whenever an output would."""

import dataclasses
import hashlib
import inspect
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mattekit
from mattekit.errors import InputError
from mattekit.job import Job
from mattekit.models.table import SHIPPED


def of_installation() -> str:
    """This version of mattekit, with the models that it ships."""
    return _digest(mattekit.__version__, [of_contents(network.path) for network in SHIPPED])


def of_job(job: Job) -> str:
    """The options, the installation, and the contents of the files and models that all pictures share."""
    shared = [of_contents(path) for path in job.shared_files().values()]
    return _digest(
        of_installation(), _plain(job), shared, [_model(part.own_models()) for part in job.parts()]
    )


def _model(model: object) -> object:
    """A folder stands for the files in it."""
    if isinstance(model, Path):
        return [of_contents(path) for path in sorted(model.glob("*")) if path.is_file()]
    return model


def of_item(job_fingerprint: str, image: Path, options: Mapping[str, Any]) -> str:
    """One picture, and the options that are its own."""
    values = [image, *options.values()]
    return _digest(job_fingerprint, [_stamp(value) if isinstance(value, Path) else value for value in values])


def _stamp(path: Path) -> object:
    """Copying can put an old date on new bytes, but not an old time of last change. Windows does not tell that."""
    if sys.platform == "win32":
        return of_contents(path)
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def of_contents(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _plain(value: Any) -> Any:
    """Options as values whose text is the same in every run, and wherever their files lie."""
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return type(value).__name__, [(field.name, _plain(getattr(value, field.name))) for field in fields]
    if isinstance(value, os.PathLike):
        return "file"
    if callable(value):  # a user's embedding
        import cloudpickle

        module = inspect.getmodule(value)
        source = Path(getattr(module, "__file__", None) or "")
        return cloudpickle.dumps(value), of_contents(source) if source.is_file() else None
    return value
