"""Tables of boxes, as spreadsheets save them."""

from pathlib import Path

import pytest

from mattekit import InputError
from mattekit.batch.boxes import Boxes

CLEAN = "image,x0,y0,x1,y1\ncafé.jpg,5,6.5,1200,80\nsub/b.jpg,1,2,3,4\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "boxes.csv").write_bytes(text.encode(encoding))
    return Boxes(tmp_path / "boxes.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("6.5", "6,5").replace("1200", "1.200,00"), "utf-8"),
        ("Spring range,,,,\n,,,,\n" + CLEAN + ",,,,\nchecked on Monday\n", "utf-8"),
        (CLEAN.replace("1200", '"1,200"'), "utf-8"),
        (CLEAN.replace("1200", "1\u00a0200").replace(",", " , "), "utf-8"),
        (CLEAN.partition("\n")[2], "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
        (CLEAN.replace("é", "e\u0301").replace(".jpg", "").replace("/", "\\"), "utf-8"),
        (CLEAN.replace("café", "in/café").replace("sub/", "in/sub/"), "utf-8"),
        (
            "Name,Y min,X min,File name,X max (px),ymax\nmug,6.5,5,CAFÉ.JPG,1200,80\n,2,1,sub/b.png,3,4",
            "utf-8",
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_boxes(tmp_path, text, encoding):
    boxes = read(tmp_path, text, encoding)
    assert boxes.box_of(Path("in/café.jpg"), "café") == (5, 6.5, 1200, 80)
    assert boxes.box_of(Path("in/sub/b.jpg"), "sub/b") == (1, 2, 3, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(",", ";").replace("1200", "1.200"), "line 2: 1.200 may be 1200 or about 1"),
        (CLEAN.replace("1200", "1,200"), "line 2: it has more cells"),
        (CLEAN.replace("80", "#REF!"), "line 2: '#REF!' is not a number"),
        (CLEAN.replace(",4", ""), "line 3: a box needs all four"),
        (CLEAN.replace("1,2,3,4", "0.1,0.2,0.3,0.4"), "line 3: .* in pixels"),
        (CLEAN.replace("x1,y1", "width,height"), "no row names the columns"),
        (CLEAN.partition("\n")[0], "holds no boxes"),
        (CLEAN + "café.jpg,1,1,9,9", "several boxes"),
        (CLEAN.replace("5,6.5,1200,80", ",,,"), "has no box"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text).box_of(Path("café.jpg"), "café")


def test_an_encoding_that_would_have_to_be_guessed_is_refused(tmp_path):
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read(tmp_path, CLEAN, "cp1252")
