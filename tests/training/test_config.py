"""TOML settings."""

import re
from pathlib import Path

import pytest

from mattekit.errors import InputError, OptionError
from mattekit.training.config import PRESETS, as_toml, changed, read_changes, settings


def read(tmp_path, content):
    path = tmp_path / "run.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return changed(PRESETS["compact"], read_changes(path), path)


@pytest.mark.parametrize("preset", PRESETS)
def test_written_settings_read_back(tmp_path, preset):
    assert read(tmp_path, as_toml(PRESETS[preset])) == PRESETS[preset]


def test_a_file_from_notepad_changes_only_what_it_names(tmp_path):
    config = read(tmp_path, "\ufeff[network]\r\ntoken_stages = [4]\r\n[loss]\r\nalpha = 2\r\n")
    assert settings(config) == settings(PRESETS["compact"]) | {
        "network.token_stages": (4,),
        "loss.alpha": 2.0,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version = 2", "has version 2"),
        ("steps = 5", "did you mean steps under [schedule]?"),
        ("[optimizer]\nrate = 1", "did you mean [optimiser]?"),
        ("[data]\nbach = 4", "'data.bach': did you mean batch under [data]?"),
        ("[loss]\nalpha = 0\nlaplacian = 0\ngradient = 0", "every loss is 0"),
        ("data = 4", "data is a table"),
        ("[data]\nbatch = '4'", "data.batch cannot be '4'"),
        ("[data]\nbatch = true", "data.batch cannot be True"),
        ("[data]\nbatch = 0", "data.batch cannot be 0"),
        ("[data]\ncrop_size = 100", "multiple of 32"),
        ("[data]\ncrop_size = 1024", "exceeds data.scene_size"),
        ("[optimiser]\nrate = nan", "optimiser.rate cannot be nan"),
        ("[optimiser]\nrate = 0,001", "line 2"),
        ("[schedule]\ndecay = 'step'", "'cosine' or 'linear'"),
        ("[network]\nwidths = [8, 8]", "network.widths cannot be [8, 8]"),
        ("[network]\nheads = [5, 5, 5, 5]", "must divide"),
        ("[network]\ntoken_stages = [0]", "must be at least 1"),
        ("[network]\nlink_kernel = 2", "must be odd"),
        ("[run]\nseed = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, content, message):
    with pytest.raises(OptionError, match=rf"^[^\n]*run\.toml[^\n]*{re.escape(message)}[^\n]*$"):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.toml"):
        read_changes(tmp_path / "absent.toml")


def test_the_manual_names_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    assert [name for name in settings(PRESETS["paper"]) if f"`{name.split('.')[1]}`" not in manual] == []
