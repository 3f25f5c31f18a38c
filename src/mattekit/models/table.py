"""Every network: what it is for, where it comes from, and on what terms. Importing this loads nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Final

_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True, kw_only=True)
class Network:
    name: str
    purpose: str
    licence: str


@dataclass(frozen=True, kw_only=True)
class Shipped(Network):
    """Our own weights, in the wheel."""

    path: Path


@dataclass(frozen=True, kw_only=True)
class Hosted(Network):
    """Other people's weights, on their own page at huggingface.co. `checksums` has each file's SHA-256."""

    repository: str
    revision: str
    checksums: Mapping[str, str]
    megabytes: int


MATTING: Final = Shipped(
    name="compact",
    purpose="mattes hair, fur and solid things",
    licence="MIT",
    path=_PACKAGE / "methods" / "transmatting" / "compact.onnx",
)
SHEER: Final = Shipped(
    name="sheer",
    purpose="mattes glass, smoke and nets",
    licence="MIT",
    path=_PACKAGE / "methods" / "transmatting" / "sheer.onnx",
)
PLATE: Final = Shipped(
    name="plate",
    purpose="mattes with a plate",
    licence="MIT",
    path=_PACKAGE / "methods" / "transmatting" / "plate.onnx",
)
FINDER: Final = Shipped(
    name="finder", purpose="finds the subject", licence="MIT", path=_PACKAGE / "guides" / "finder.onnx"
)
EDGES: Final = Shipped(
    name="edges",
    purpose="draws the trimap around a mask",
    licence="MIT",
    path=_PACKAGE / "guides" / "edges.onnx",
)
SOLIDS: Final = Shipped(
    name="solids",
    purpose="finds the solid parts of a transparent subject",
    licence="MIT",
    path=_PACKAGE / "guides" / "solids.onnx",
)
DINOV2: Final = Hosted(
    name="dinov2-small",
    purpose="tells things apart, to find the subject",
    licence="Apache 2.0",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    checksums={
        "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    },
    megabytes=88,
)
SAM: Final = Hosted(
    name="sam2.1-hiera-tiny",
    purpose="sees outlines, for clicks and to find the subject",
    licence="Apache 2.0",
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    checksums={
        "config.json": "860aff9751b139d83a4ad7df1e5535416fded533e0ead02625edbefcb9953cce",
        "model.safetensors": "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    },
    megabytes=156,
)

SHIPPED: Final = (MATTING, SHEER, PLATE, FINDER, EDGES, SOLIDS)
HOSTED: Final = (DINOV2, SAM)
