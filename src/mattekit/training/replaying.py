"""A step as a CUDA graph. A small network's thousands of kernels take longer to launch than to run."""

from collections.abc import Callable

import torch
from torch import Tensor

_REHEARSALS = 3  # which make the optimisers' state, and let cuDNN choose its kernels


class Replayed:
    """Calls `step`, and soon replays it. Whatever else changes from call to call must be in tensors on the device."""

    def __init__(self, step: Callable[[Tensor], dict[str, Tensor]]) -> None:
        self._step, self._calls = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self, given: Tensor) -> dict[str, Tensor]:
        self._calls += 1
        if self._calls <= _REHEARSALS:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                results = self._step(given)
            torch.cuda.current_stream().wait_stream(self._stream)
            return results
        if self._calls == _REHEARSALS + 1:
            self._given = given.clone()
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._results = self._step(self._given)
        self._given.copy_(given)
        self._graph.replay()
        return self._results
