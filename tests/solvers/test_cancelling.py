"""Cancelled work stops inside its pieces too, on whichever thread they run."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

from mattekit.guides.band import load_model
from mattekit.models.session import run_session
from mattekit.runtime.cancelling import Cancellation, current_cancellation
from mattekit.runtime.threads import parallel_map, set_threads


def test_the_pools_threads_work_under_their_callers_cancellation():
    cancellation, both = Cancellation(), threading.Barrier(2)

    def piece(_):
        both.wait(60)
        return current_cancellation()

    set_threads(2)
    try:
        with cancellation.governing():
            assert parallel_map(piece, range(2)) == [cancellation] * 2
        assert cancellation not in parallel_map(piece, range(2))
    finally:
        set_threads(None)


def test_a_network_stops_once_its_run_has_begun():
    cancellation = Cancellation()

    class CancelledOnEntry:
        def run(self, *arguments):
            cancellation.cancel()
            return load_model().run(*arguments)

    with cancellation.governing(), pytest.raises(CancelledError):
        run_session(CancelledOnEntry(), ["alpha"], {"pixels": np.zeros((32, 32, 4), np.float32)})
