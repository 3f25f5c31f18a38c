"""One picture's work, as it is sent to a worker here or on a cluster, and the worker's report."""

import logging
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from mattekit.batch.recipe import Recipe
from mattekit.errors import MattingError
from mattekit.io.atomic import atomic_path, writing
from mattekit.runtime.threads import set_threads, thread_count


@dataclass(frozen=True)
class Task:
    """All paths are absolute. `output` is only for messages: the worker writes `staged`."""

    recipe: Recipe
    image: Path
    staged: Path
    output: Path


@dataclass(frozen=True)
class Report:
    error: str | None = None
    notices: tuple[str, ...] = ()
    seconds: float = 0.0
    killed_worker: bool = False


class _ThreadNotices(logging.Handler):
    """Collects what one thread logs, since a cluster's worker may run several pictures at once."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


def perform(task: Task, threads: int) -> Report:
    """Make one output. Its failure is reported; a model's, which every picture would share, is raised."""
    if threads != thread_count():
        set_threads(threads)
    task.recipe.load_models()
    logger, notices = logging.getLogger("mattekit"), _ThreadNotices()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    start, cause = time.perf_counter(), None
    try:
        contents = task.recipe.render(task.image)
        # A cluster may run a task again while its first result is being published.
        with atomic_path(task.staged) as partial, writing(task.output):
            partial.write_bytes(contents)
    except MattingError as error:
        cause = str(error)
    except MemoryError:
        cause = "out of memory"
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    finally:
        logger.removeHandler(notices)
    return Report(cause, tuple(notices.messages), time.perf_counter() - start)
