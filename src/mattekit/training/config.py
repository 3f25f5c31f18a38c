"""A run's settings: a preset, then a TOML file's changes, then the command line's.

docs/training.md describes each field. The defaults are the paper's recipe.
"""

import dataclasses
import difflib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from pydantic import Field, TypeAdapter, ValidationError

from mattekit.errors import InputError, OptionError
from mattekit.methods.transmatting.network.config import COMPACT, PAPER, NetworkConfig

CONFIG_VERSION: Final = 1

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class DataConfig:
    batch: Count = 64
    scene_size: Annotated[int, Field(ge=64, le=1024)] = 512
    crop_size: Annotated[int, Field(ge=32, multiple_of=32)] = 512
    reuse: Count = 1
    window: Count = 256
    generated_share: Share = 0.0
    pulled_share: Share = 0.3
    rendered_share: Share = 0.3
    sheer_share: Share = 0.42
    photographic_share: Share = 0.0
    refining_share: Share = 0.0
    sheer_refining_share: Share = 0.0
    plate_share: Share = 0.18
    pool: Natural = 0

    def __post_init__(self) -> None:
        if self.crop_size > self.scene_size:
            raise OptionError(f"data.crop_size {self.crop_size} exceeds data.scene_size {self.scene_size}")
        if self.pulled_share + self.rendered_share > 1:
            raise OptionError("data.pulled_share and data.rendered_share add up to more than 1")


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    alpha: Amount = 0.4
    composition: Amount = 1.2
    laplacian: Amount = 0.16
    gradient: Amount = 0.0
    margin: Share = 0.0
    area_floor: Share = 0.0

    def __post_init__(self) -> None:
        if not any((self.alpha, self.composition, self.laplacian, self.gradient)):
            raise OptionError("every loss is 0: raise loss.alpha, composition, laplacian or gradient")


@dataclass(frozen=True, kw_only=True)
class OptimiserConfig:
    muon: bool = False
    rate: Amount = 1e-4
    weight_decay: Amount = 0.0
    clip_norm: Amount = 0.0
    average_steps: Count = 1


@dataclass(frozen=True, kw_only=True)
class ScheduleConfig:
    steps: Count = 200_000
    minutes: Amount = 0.0
    warm_up_steps: Natural = 5000
    decay: Literal["cosine", "linear"] = "cosine"
    decay_share: Annotated[float, Field(gt=0, le=1)] = 1.0


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: bool = False
    workers: Annotated[int, Field(ge=-1)] = -1
    log_every: Count = 50
    save_every: Count = 1000
    validate_every: Count = 5000


@dataclass(frozen=True, kw_only=True)
class Config:
    network: NetworkConfig = PAPER
    data: DataConfig = DataConfig()
    loss: LossConfig = LossConfig()
    optimiser: OptimiserConfig = OptimiserConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    run: RunConfig = RunConfig()


PRESETS: Final = {
    "paper": Config(),
    "compact": Config(
        network=COMPACT,
        data=DataConfig(
            batch=16,
            scene_size=256,
            crop_size=128,
            reuse=8,
            generated_share=0.5,
            photographic_share=0.3,
            refining_share=0.12,
        ),
        loss=LossConfig(
            alpha=1.0, composition=0.0, laplacian=0.15, gradient=0.3, margin=0.01, area_floor=0.25
        ),
        optimiser=OptimiserConfig(muon=True, rate=2e-3, weight_decay=0.1, clip_norm=1.0, average_steps=400),
        schedule=ScheduleConfig(steps=40_000, warm_up_steps=100, decay="linear", decay_share=0.6),
        run=RunConfig(save_every=200, validate_every=1000),
    ),
}


def changed(config: Config, changes: Mapping[str, Any], source: object = "the options") -> Config:
    """`config` with the values in `{table: {key: value}}`, all checked. `source` is named in errors."""
    tables = dataclasses.asdict(config)
    for table, values in changes.items():
        if table not in tables or not isinstance(values, Mapping):
            raise OptionError(f"{source}: {_misplaced(table, tables)}")
        for key in values:
            if key not in tables[table]:
                raise OptionError(f"{source}: {_misplaced(f'{table}.{key}', tables)}")
        tables[table].update(values)
    try:
        # Strict JSON takes 1 for 1.0 and a list for a tuple, but neither "1" nor true for a number.
        return TypeAdapter(Config).validate_json(json.dumps(tables, default=str), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "value_error":
            raise OptionError(f"{source}: {problem['ctx']['error']}") from None
        table, key = map(str, problem["loc"][:2])
        reason = "it needs more items" if problem["type"] == "missing" else problem["msg"].lower()
        raise OptionError(f"{source}: {table}.{key} cannot be {tables[table][key]!r}: {reason}") from None


def read_changes(path: Path) -> dict[str, Any]:
    """The tables of a TOML file, for `changed`."""
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise OptionError(f"{path} is not UTF-8, as TOML must be: save it again in that encoding") from error
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path} is not valid TOML: {error}") from error
    version = changes.pop("version", CONFIG_VERSION)
    if type(version) is not int or version != CONFIG_VERSION:
        raise OptionError(f"{path} has version {version!r}, and this mattekit reads version {CONFIG_VERSION}")
    return changes


def settings(config: Config) -> dict[str, Any]:
    """Every value by its `table.key`."""
    tables = dataclasses.asdict(config)
    return {f"{table}.{key}": value for table, values in tables.items() for key, value in values.items()}


def as_toml(config: Config) -> str:
    lines = [f"version = {CONFIG_VERSION}"]
    for table, values in dataclasses.asdict(config).items():
        lines += ["", f"[{table}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
    return "\n".join(lines) + "\n"


def _misplaced(name: str, tables: dict[str, dict[str, Any]]) -> str:
    if name in tables:
        return f"{name} is a table: write [{name}] with its settings below it"
    homes = {key: f"{key} under [{table}]" for table, values in tables.items() for key in values}
    homes |= {table: f"[{table}]" for table in tables}
    guesses = difflib.get_close_matches(name.rpartition(".")[2].strip().lower(), homes, n=1)
    advice = f"did you mean {homes[guesses[0]]}?" if guesses else "docs/training.md lists them"
    return f"there is no setting {name!r}: {advice}"
