"""What a worker process must do for Windows's sake, as far as any system can show it."""

import errno
import gc
import os
from contextlib import closing

import pytest

from mattekit.runtime import processes


@pytest.fixture
def worker():
    with closing(processes.Worker()) as started:
        yield started


def test_standard_input_is_not_the_pipe_that_the_worker_waits_on(worker):
    assert worker.call(lambda: os.path.samestat(os.fstat(0), os.stat(os.devnull)))  # noqa: PTH116


def test_any_failure_of_the_pipe_is_the_workers_death_and_the_next_call_starts_another(worker, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    first = worker.call(os.getpid)
    with monkeypatch.context() as patch, pytest.raises(processes.WorkerDiedError):
        patch.setattr(processes.pickle, "dump", refuse)
        worker.call(os.getpid)
    assert worker.call(os.getpid) != first


def test_the_collector_is_back_at_work_once_the_libraries_are_loaded(worker):
    worker.call(exec, "import numpy")
    assert worker.call(gc.get_threshold)[0] < 10_000
