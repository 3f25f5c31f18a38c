"""What an ONNX file holds beside its graph.

protobuf reads it by the fields' numbers in `onnx.proto`. Importing `onnx` itself takes longer than a whole matte.
"""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Final

import numpy as np

from mattekit.errors import InputError
from mattekit.types import Floats

PARAMETER_PREFIX: Final = "network."

_GRAPH, _METADATA = 7, 14  # of a model
_INITIALIZERS = 5  # of a graph
_DIMENSIONS, _TYPE, _NAME, _DATA = 1, 2, 8, 9  # of a tensor
_KEY, _VALUE = 1, 2
_FLOATS = {1: "<f4", 10: "<f2"}


class StoredModel:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = path
        try:
            self._model = _fields(read_model(path))
            (self._graph,) = self._model[_GRAPH]
            entries = map(_fields, self._model[_METADATA])
            self.metadata = {
                b"".join(each[_KEY]).decode(): b"".join(each[_VALUE]).decode() for each in entries
            }
        except (ValueError, TypeError) as error:
            raise damaged(path) from error

    def parameters(self) -> dict[str, Floats]:
        """Those that mattekit exported, by their names in torch."""
        found = {}
        try:
            for tensor in map(_fields, _fields(self._graph)[_INITIALIZERS]):
                name = tensor[_NAME][0].decode()
                if name.startswith(PARAMETER_PREFIX) and (kind := _FLOATS.get(tensor[_TYPE][0])):
                    values = np.frombuffer(tensor[_DATA][0], kind).reshape(tensor[_DIMENSIONS])
                    found[name.removeprefix(PARAMETER_PREFIX)] = values.astype(np.float32)
        except (ValueError, TypeError, IndexError) as error:
            raise damaged(self._path) from error
        return found


def read_model(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the weights {path}: {error.strerror}") from error


def damaged(path: str | os.PathLike[str]) -> InputError:
    return InputError(f"{path} is damaged or not an ONNX model")


def file_version(path: Path) -> object:
    """What changes when the file does. If it cannot be read, reading it names the cause."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _fields(message: bytes) -> dict[int, list[Any]]:
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.message import DecodeError
    from google.protobuf.unknown_fields import UnknownFieldSet

    try:
        unknown = UnknownFieldSet(Empty.FromString(message))
    except DecodeError as error:
        raise ValueError(error) from error
    fields = defaultdict(list)
    for field in unknown:
        fields[field.field_number].append(field.data)
    return fields
