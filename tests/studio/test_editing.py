"""Edits are worked out on a small copy, and must land in the right place on a large picture."""

import numpy as np
from studio.studio_scene import disc, png

from mattekit.guides.clicks import Segmenter
from mattekit.studio import editing
from mattekit.studio.cells import KEEP, REMOVE, greys
from mattekit.studio.library import Library


def test_a_click_on_a_large_picture_changes_only_the_thing_clicked(monkeypatch):
    colours, alpha, _ = disc(451, 901)
    monkeypatch.setattr(editing, "JUDGED_PIXELS", 36_500)
    monkeypatch.setattr(Segmenter, "__init__", lambda *_: None)
    monkeypatch.setattr(Segmenter, "corrected", lambda _, mask, **__: editing.resize(alpha, *mask.shape))
    cells = np.full(alpha.shape, REMOVE, np.uint8)
    cells[11:93, 7:101] = KEEP
    editor = editing.Editor(Library().open(png(colours), "disc.png"), subject=None)
    clicked = editor.click(cells, "auto", adds=True, point=(450, 225), box=None)
    assert np.array_equal(clicked[:, :200], cells[:, :200])
    trimap, alpha = greys()[clicked[:, 200:]], alpha[:, 200:]
    assert alpha[trimap == 255].min() > 0.5 > alpha[trimap == 0].max()
    assert np.abs(np.argwhere(trimap).mean(axis=0) - [225, 250]).max() < 3
