"""Workers on a `dask.distributed` cluster that sees the same files by the same paths."""

import functools
import threading
import time
from concurrent.futures import CancelledError, Future
from typing import cast

from mattekit.batch import fingerprint
from mattekit.batch.memory import WORKER_BYTES, MemoryGate
from mattekit.batch.task import Report, Task, perform
from mattekit.errors import MattingError, UnavailableError, needs_extra
from mattekit.io.decoding import count_pixels
from mattekit.messages import Keyword
from mattekit.notices import notify
from mattekit.runtime.memory import available_memory
from mattekit.runtime.settings import keep_small_blocks

with needs_extra("cluster", Keyword("scheduler")):
    import distributed

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5
_REMINDER_SECONDS = 60
_PAUSE_FRACTION = 0.8  # Dask pauses a worker at this share of its memory limit


class ClusterWorkers:
    """Dask runs a lost worker's tasks again elsewhere. `jobs` caps the pictures in hand at once."""

    def __init__(self, address: str, jobs: int | None, threads: int | None) -> None:
        self._address, self._jobs, self._threads = address, jobs, threads or 1
        self._installation = fingerprint.of_installation()
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise UnavailableError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._next_reminder = 0.0
        self._count_slots()

    def capacity(self) -> int:
        self._check_connected()
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:  # workers may join and leave
            self._count_slots()
        return self._jobs or 3 * max(self._slots, 1)

    def submit(self, task: Task) -> Future[Report]:
        self._check_connected()
        # Wrapped, because Dask takes dataclasses apart in search of its own objects.
        work = functools.partial(_perform_on_worker, task, self._threads, self._installation)
        # Not `get_executor`, whose futures fail or hang if a worker dies as its result is fetched.
        return cast(Future[Report], self._client.submit(work, pure=False))

    def report(self, future: Future[Report]) -> Report:
        try:
            return future.result()
        except distributed.KilledWorker:
            return Report("each worker that tried it died, perhaps for want of memory", killed_worker=True)
        except MattingError:
            raise
        except CancelledError:
            raise self._lost() from None
        except Exception as error:  # `perform` reports a picture's own failures, so this is the cluster's
            raise UnavailableError(
                f"the cluster at {self._address} failed ({type(error).__name__}: {error}): check that it is up "
                "and that its workers have mattekit, then run the command again"
            ) from error

    def close(self) -> None:
        self._client.close(timeout=1)

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> UnavailableError:
        return UnavailableError(
            f"lost the scheduler at {self._address}: check it, then run the command again"
        )

    def _count_slots(self) -> None:
        self._slots, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        if self._slots:
            self._next_reminder = 0.0
        elif self._counted >= self._next_reminder:  # with no limit, since a queue may take hours
            self._next_reminder = self._counted + _REMINDER_SECONDS
            notify(f"waiting, since the cluster has no workers: start one with dask worker {self._address}")


def _perform_on_worker(task: Task, threads: int, installation: str) -> Report:
    with _setting_up:
        gate, own_installation = _worker_state()
    if own_installation != installation:
        raise UnavailableError(
            "a worker has another version of mattekit or its model: install the same on all"
        )
    if not task.staged.parent.is_dir():
        raise UnavailableError(f"a worker cannot see {task.output.parent}: the cluster needs shared storage")
    footprint = task.job.footprint()
    with gate.admit(footprint.models + count_pixels(task.image) * footprint.per_pixel):
        return perform(task, threads)


_setting_up = threading.Lock()


@functools.cache
def _worker_state() -> tuple[MemoryGate, str]:
    keep_small_blocks()
    limit = distributed.get_worker().memory_manager.memory_limit or available_memory()
    return MemoryGate(int(limit * _PAUSE_FRACTION) - WORKER_BYTES), fingerprint.of_installation()
