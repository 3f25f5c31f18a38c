"""The exported model: an ONNX graph with mattekit's metadata, and the session that runs it without torch.

The graph takes `image` N×3×H×W in 0..1, `trimap` N×1×H×W of 0, 0.5 and 1, `hints` N×K×H×W if the metadata
says so, `context` N×C and `context_weight` N×1. It gives `alpha` N×1×H×W and `own_context` N×C.
"""

import dataclasses
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

import numpy as np

from mattekit.errors import InputError
from mattekit.methods.transmatting.hints import HINTS_VERSION, KNOWN_HINTS, PLATELESS_HINTS
from mattekit.methods.transmatting.inputs import Inputs
from mattekit.models.session import Session, run_session, shared_session
from mattekit.types import Alpha, Floats

FORMAT_VERSION: Final = 1
METADATA_KEY: Final = "mattekit"


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """What a runner must know about a graph.

    Attributes:
        hints_version: the version of the hints that it takes, or `None` if it takes none.
        pools_globally: whether tiles of one picture must share their context to agree.
        context_size: C, the length of the pooled vector.
        network: the `NetworkConfig`, from which training can rebuild it.
    """

    format_version: int = FORMAT_VERSION
    hints_version: int | None
    pools_globally: bool
    context_size: int
    network: dict[str, Any]

    @property
    def takes_hints(self) -> bool:
        return self.hints_version is not None

    @property
    def takes_plate(self) -> bool:
        return self.hints_version not in (None, PLATELESS_HINTS)

    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))


@dataclass(frozen=True)
class Model:
    """A checked onnxruntime session. Several threads may run it at once."""

    session: Session
    metadata: Metadata

    def run(
        self,
        image: Floats,
        trimap: Floats,
        hints: Floats | None = None,
        context: Floats | None = None,
        context_weight: float = 1.0,
    ) -> tuple[Floats, Floats]:
        """Alpha and the pictures' own context. Without a `context`, each picture uses its own."""
        shape = (len(image), self.metadata.context_size)
        if context is None:
            context, context_weight = np.zeros(shape, np.float32), 0.0
        inputs = {
            "image": image,
            "trimap": trimap,
            "context": np.ascontiguousarray(np.broadcast_to(context, shape), np.float32),
            "context_weight": np.full((len(image), 1), context_weight, np.float32),
        }
        if hints is not None:
            inputs["hints"] = hints
        alpha, own_context = run_session(self.session, ["alpha", "own_context"], inputs)
        return alpha, own_context

    def matte(
        self, inputs: Inputs, rows: slice, columns: slice, context: Floats | None = None
    ) -> tuple[Alpha, Floats]:
        """`run` on one part of a picture."""
        planes, labels = inputs.planes(rows, columns)[None], inputs.labels(rows, columns)[None, None]
        hints = planes[:, 3:] if self.metadata.takes_hints else None
        alpha, own_context = self.run(planes[:, :3], labels, hints, context=context)
        return alpha[0, 0], own_context[0]


def open_model(path: str | os.PathLike[str], device: str = "cpu", threads: int = 1) -> Model:
    """Load a file written by `mattekit export`, once for each process. Each run uses `threads` threads."""
    session = shared_session(Path(path), device, threads)
    return Model(session, checked_metadata(session.get_modelmeta().custom_metadata_map, path))


def checked_metadata(properties: Mapping[str, str], path: str | os.PathLike[str]) -> Metadata:
    if METADATA_KEY not in properties:
        raise InputError(f"{path} is an ONNX model, but not mattekit's: write one with mattekit export")
    try:
        fields = json.loads(properties[METADATA_KEY])
        newer = fields["format_version"] > FORMAT_VERSION
        metadata = None if newer else Metadata(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} has damaged metadata: export it again") from error
    if metadata is None:
        raise InputError(f"{path} was exported by a newer mattekit: upgrade mattekit to use it")
    if metadata.hints_version not in KNOWN_HINTS:
        raise InputError(
            f"{path} was trained on hints of version {metadata.hints_version}, and this mattekit makes "
            f"version {HINTS_VERSION}: use the mattekit that trained it, or train it again"
        )
    return metadata
