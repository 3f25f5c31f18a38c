"""What the two frozen encoders see in a picture."""

from mattekit.imaging.resampling import resize
from mattekit.models.converted import OUTLINES, THINGS, Converted
from mattekit.models.session import Session, shared_session
from mattekit.runtime.threads import parallel_map, thread_count
from mattekit.types import Colours, Floats

_OUTPUTS = {THINGS.builder: ["tokens"], OUTLINES.builder: ["fine", "middle", "coarse"]}


def encoder(graph: Converted) -> Session:
    """The two run side by side, which uses cores better than threads within each do."""
    return shared_session(graph.file(), threads=-(-thread_count() // 2))


def load_encoders() -> None:
    parallel_map(encoder, (THINGS, OUTLINES))


def features(colours: Colours) -> dict[str, Floats]:
    """DINOv2's `tokens` and SAM's `fine`, `middle` and `coarse`, of the picture squashed to a square."""
    square = resize(colours, OUTLINES.side, OUTLINES.side).clip(0, 1)

    def encode(graph: Converted) -> dict[str, Floats]:
        names = _OUTPUTS[graph.builder]
        found = encoder(graph).run(names, {"picture": resize(square, graph.side, graph.side)})
        return dict(zip(names, found, strict=True))

    things, outlines = parallel_map(encode, (THINGS, OUTLINES))
    return things | outlines
