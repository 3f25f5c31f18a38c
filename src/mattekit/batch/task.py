"""One picture's work, as it is sent to a worker here or on a cluster, and the worker's report."""

import time
from dataclasses import dataclass
from pathlib import Path

from mattekit.errors import MattingError
from mattekit.io.atomic import atomic_path, writing
from mattekit.job import Job
from mattekit.notices import Notice, listening
from mattekit.runtime.threads import set_threads, thread_count


@dataclass(frozen=True)
class Task:
    """All paths are absolute. `output` is only for messages: the worker writes `staged`."""

    job: Job
    image: Path
    staged: Path
    output: Path


@dataclass(frozen=True)
class Report:
    error: str | None = None
    notices: tuple[Notice, ...] = ()
    seconds: float = 0.0
    killed_worker: bool = False


def perform(task: Task, threads: int) -> Report:
    """Make one output. Its failure is reported; a model's, which every picture would share, is raised."""
    if threads != thread_count():
        set_threads(threads)
    task.job.load_models()
    notices: list[Notice] = []
    start = time.perf_counter()
    cause: str | None = None
    try:
        with listening(notices.append):
            contents = task.job.render(task.image)
        # A cluster may run a task again while its first result is being published.
        with atomic_path(task.staged) as partial, writing(task.output):
            partial.write_bytes(contents)
    except MattingError as error:
        cause = error.message
    except MemoryError:
        cause = "out of memory"
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    return Report(cause, tuple(notices), time.perf_counter() - start)
