"""Short digests that change whenever an output would."""

import dataclasses
import hashlib
import inspect
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mattekit
from mattekit.errors import InputError
from mattekit.job import Job
from mattekit.methods.transmatting.model_file import SHIPPED_MODEL


def of_installation() -> str:
    """This version of mattekit, with the model that it ships."""
    return _digest(mattekit.__version__, _contents(SHIPPED_MODEL) if SHIPPED_MODEL.exists() else None)


def of_job(job: Job) -> str:
    """The options, the installation, and the contents of the files and models that all pictures share."""
    shared = [_contents(path) for path in job.shared_files().values()]
    return _digest(
        of_installation(), _plain(job), shared, [_model(part.own_models()) for part in job.parts()]
    )


def _model(model: object) -> object:
    """A folder stands for the files in it."""
    if isinstance(model, Path):
        return [_contents(path) for path in sorted(model.glob("*")) if path.is_file()]
    return model


def of_item(job_fingerprint: str, files: Iterable[os.stat_result]) -> str:
    """The time of the last change of any kind is included, because copying can put an old date on new bytes."""
    return _digest(job_fingerprint, [(file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files])


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def _contents(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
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
        return cloudpickle.dumps(value), _contents(source) if source.is_file() else None
    return value
