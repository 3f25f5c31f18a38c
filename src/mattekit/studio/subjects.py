"""Each picture's subject, found once. A folder's are wanted three times: for the strip, to open, and to export."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mattekit.guides import Guides, Selection
from mattekit.guides.base import Edge
from mattekit.notices import Doubt, Notice, listening
from mattekit.studio.cells import outlined
from mattekit.studio.library import OpenPicture, Recent
from mattekit.studio.run_length import to_runs

_CAPACITY: Final = 256


class Found(NamedTuple):
    runs: NDArray[np.int32]
    doubt: Notice | None


def select(opened: OpenPicture, edge: Edge) -> Selection:
    return Guides.of(edge=edge).select(opened)


class Subjects:
    def __init__(self) -> None:
        self._found = Recent[tuple[str, Edge], Found](_CAPACITY)

    def of(self, opened: OpenPicture, edge: Edge) -> Found:
        if found := self._found.get((opened.id, edge)):
            return found
        heard: list[Notice] = []
        with listening(heard.append):
            cells = outlined(select(opened, edge))
        doubt = next((notice for notice in heard if isinstance(notice, Doubt)), None)
        return self._found.put((opened.id, edge), Found(np.array(to_runs(cells), np.int32), doubt))
