"""The one place that opens onnxruntime."""

import ctypes
import functools
import os
import threading
import weakref
from pathlib import Path
from typing import Any, Final, TypeAlias

from mattekit.errors import OptionError, UnavailableError
from mattekit.models.stored import damaged, file_version, read_model
from mattekit.runtime.cancelling import current_cancellation
from mattekit.runtime.memory import return_freed_memory

Session: TypeAlias = Any
"""An `onnxruntime.InferenceSession`. Several threads may run it at once."""

_PROVIDERS: Final = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_HUGE_PICTURE: Final = 64_000_000
_FATAL_ONLY: Final = 4  # onnxruntime would print each error as well as raise it


def runtime() -> Any:
    """The onnxruntime module. Its wheels send usage events to Microsoft unless told not to before the import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, and for a program that imported it before us
    return onnxruntime


def open_session(path: str | os.PathLike[str], device: str = "cpu", threads: int = 1) -> Session:
    """Load an ONNX file. Each run uses `threads` threads."""
    onnxruntime = runtime()
    if device not in _PROVIDERS:
        raise OptionError(f"there is no device {device!r}: choose {' or '.join(_PROVIDERS)}")
    provider = _PROVIDERS[device]
    if provider not in onnxruntime.get_available_providers():
        raise UnavailableError(
            "this onnxruntime cannot use CUDA: "
            'run pip uninstall onnxruntime onnxruntime-gpu, and then pip install "onnxruntime-gpu[cuda,cudnn]"'
        )
    if device == "cuda":
        onnxruntime.preload_dlls()  # or it would not find the CUDA that pip installed
    content = read_model(path)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # it would allocate everything afresh on the second run of each size
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to PAMM
    try:
        session = onnxruntime.InferenceSession(content, options, [provider], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no base class
        if device == "cuda":
            open_session(path)  # if the file is at fault, this says so
            raise UnavailableError(f"CUDA did not start: {' '.join(str(error).split())}") from error
        raise damaged(path) from error
    if provider not in session.get_providers():
        raise UnavailableError("CUDA did not start: check the GPU's driver and onnxruntime-gpu's libraries")
    _open.add(session)
    return session


def simplified(model: bytes) -> bytes:
    """A model after onnxruntime's rewrites for any processor, which are most of the time of opening it."""
    import tempfile

    import onnx

    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "model.onnx"))
        try:
            onnxruntime.InferenceSession(model, options, [_PROVIDERS["cpu"]])
        except Exception as error:  # onnxruntime's errors share no base class
            raise ValueError(error) from error
        result = onnx.load(options.optimized_model_filepath)
    # It also lists its newest version of every other set of operators, which an older onnxruntime would refuse.
    used = [opset for opset in result.opset_import if opset.domain in ("", "com.microsoft")]
    result.ClearField("opset_import")
    result.opset_import.extend(used)
    return bytes(result.SerializeToString())


def shared_session(path: Path, device: str = "cpu", threads: int = 1) -> Session:
    """`open_session`, once for each process, and again only if the file has changed."""
    with _turns.setdefault(path, threading.Lock()):
        return _cached(path, file_version(path), device, threads)


@functools.lru_cache(maxsize=12)
def _cached(path: Path, version: object, device: str, threads: int) -> Session:
    return open_session(path, device, threads)


def run_session(session: Session, outputs: list[str], inputs: dict[str, Any]) -> list[Any]:
    """`session.run`, which stops at its next layer if the work is cancelled."""
    from onnxruntime import RunOptions  # whoever has a session has been through `runtime`

    options = RunOptions()
    options.log_severity_level = _FATAL_ONLY
    with current_cancellation().interrupting(lambda: setattr(options, "terminate", True)):
        return session.run(outputs, inputs, options)


def make_room(pixels: int) -> None:
    """Before a huge picture's layers are made, free the shared sessions and the buffers that they keep.

    That is over half a gibibyte, and opening them again is nothing beside such a picture's time.
    """
    if pixels >= _HUGE_PICTURE:
        _cached.cache_clear()
        return_freed_memory()


def _forget_sessions() -> None:
    """A forked child has none of a session's threads, so it may neither run the session nor free it."""
    for session in _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
    _cached.cache_clear()
    _turns.clear()


_open: weakref.WeakSet[Session] = weakref.WeakSet()
_turns: dict[Path, threading.Lock] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_sessions)
