"""Compiled kernels on disk. One is used only if every source that went into it is unchanged."""

import contextlib
import functools
import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_RUNTIME = Path(__file__).parent
_ROOT = _RUNTIME.parents[1]
_IMPORT = re.compile(rb"^from (mattekit[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


class Entry:
    """One kernel, for one set of argument types and one processor.

    Attributes:
        symbol: its name in the compiled code.
    """

    def __init__(self, function: Callable[..., Any], sources: bytes, signature: str, target: str) -> None:
        self._source = Path(function.__code__.co_filename)
        identity = self._source, function.__qualname__, signature, target
        self._name = f"{self._source.stem}.{function.__name__}.{_digest(ascii(identity).encode())}.kernel"
        self.symbol = f"kernel_{_digest(self._name.encode() + sources)}"

    def read(self) -> bytes | None:
        for folder in self._folders():
            with contextlib.suppress(OSError):
                seal, _, code = (folder / self._name).read_bytes().partition(b"\n")
                if seal == self._seal(code):
                    return code
        return None

    def write(self, code: bytes) -> bool:
        """Whether some folder could hold it. If none can, each process compiles for itself."""
        for folder in self._folders():
            partial = folder / f"{self._name}.{os.getpid()}"
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    partial.write_bytes(self._seal(code) + b"\n" + code)
                    partial.replace(folder / self._name)
                finally:
                    partial.unlink(missing_ok=True)
                return True
        return False

    def _seal(self, code: bytes) -> bytes:
        """The checksum matters: damaged code would crash the process."""
        return f"{self.symbol} {zlib.crc32(code)}".encode()

    def _folders(self) -> Iterator[Path]:
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            yield Path(chosen, "mattekit")
            return
        yield self._source.parent / "__pycache__"
        from platformdirs import user_cache_path

        yield user_cache_path("mattekit", appauthor=False) / "kernels"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@functools.cache
def digest_of_sources(module: Path) -> bytes:
    """Of a module, the compiler, and all of ours that they import at their top level, however indirectly."""
    modules = [module, _RUNTIME / "lowering.py", _RUNTIME / "machine.py"]
    for path in modules:
        modules += [imported for imported in _read(path)[1] if imported not in modules]
    return hashlib.sha256(b"".join(_read(path)[0] for path in modules)).digest()


@functools.cache
def _read(module: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files that it imports. A pattern finds them sooner than a parser would."""
    source = module.read_bytes() if module.is_file() else b""
    imported: list[Path] = []
    for dotted, names in _IMPORT.findall(source):
        origin = _ROOT.joinpath(*dotted.decode().split("."))
        if origin.is_dir():
            inside = (origin / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names.decode())))
            imported += filter(Path.is_file, inside)
        else:
            imported.append(origin.with_suffix(".py"))
    return source, list(dict.fromkeys(imported))
