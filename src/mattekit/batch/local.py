"""Workers on this machine: a process each, so that a crash takes one picture and no more."""

from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue

from mattekit.batch.memory import WORKER_BYTES, MemoryGate
from mattekit.batch.task import Report, Task, perform
from mattekit.io.decoding import count_pixels
from mattekit.needs import Footprint
from mattekit.runtime.memory import available_memory
from mattekit.runtime.processes import Worker, WorkerDiedError
from mattekit.runtime.threads import available_cores


class LocalWorkers:
    """As many as the cores, the memory and the pictures allow, unless `jobs` says how many."""

    def __init__(self, pictures: int, jobs: int | None, threads: int | None, footprint: Footprint) -> None:
        memory, self._cores, self._threads = available_memory() * 9 // 10, available_cores(), threads
        each, self._per_pixel = WORKER_BYTES + footprint.models, footprint.per_pixel
        fitting = min(self._cores // (threads or 1), memory // (each + WORKER_BYTES))
        count = max(min(jobs or fitting, pictures), 1)
        self._gate = MemoryGate(memory - count * each)
        self._drivers = ThreadPoolExecutor(count, thread_name_prefix="mattekit-batch")
        self._workers = [Worker() for _ in range(count)]
        self._idle: LifoQueue[Worker] = LifoQueue()  # last in, so that a worker never needed never starts
        for worker in self._workers:
            self._idle.put(worker)

    def capacity(self) -> int:
        return 2 * len(self._workers)

    def submit(self, task: Task) -> Future[Report]:
        return self._drivers.submit(self._drive, task)

    def report(self, future: Future[Report]) -> Report:
        try:
            return future.result()
        except WorkerDiedError as error:
            return Report(str(error), killed_worker=True)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._drivers.shutdown(cancel_futures=True)

    def _drive(self, task: Task) -> Report:
        with self._gate.admit(count_pixels(task.image) * self._per_pixel) as fitting:
            # Pictures too large to go side by side take the cores that would stand idle.
            threads = self._threads or max(self._cores // min(fitting, len(self._workers)), 1)
            worker = self._idle.get()
            try:
                return worker.call(perform, task, threads)
            finally:
                self._idle.put(worker)
