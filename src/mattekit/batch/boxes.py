"""A box for each picture, from a table as spreadsheets save it."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final, TypeAlias

from mattekit.errors import InputError
from mattekit.io.folders import has_picture_extension
from mattekit.io.stems import StemIndex

Box: TypeAlias = tuple[float, ...]

_COLUMNS: Final = (  # each with the other names that labelling tools give it
    ("image", "file", "filename", "picture", "photo", "path", "name"),
    ("x0", "left", "xmin"),
    ("y0", "top", "ymin"),
    ("x1", "right", "xmax"),
    ("y1", "bottom", "ymax"),
)
_DELIMITERS: Final = ",;\t|"
_NUMBER: Final = r"[-+]?\d+(\.\d*)?(e[-+]?\d+)?"


class Boxes:
    """The table's rows, by the stem of each one's picture."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            data = path.read_bytes()
            text = data.decode(json.detect_encoding(data))  # UTF-8 or UTF-16, with or without its mark
            rows = list(dict.fromkeys(_boxes(text)))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except UnicodeError as error:
            raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}: {error}") from error
        if not rows:
            raise InputError(f"{path} holds no boxes")
        self._index = StemIndex(rows)

    def box_of(self, image: Path, stem: str) -> Box:
        """A row may name its picture from the batch's folder, or by the path that the batch was given."""
        names = (stem, image.with_suffix("").as_posix(), image.absolute().with_suffix("").as_posix())
        boxes = next(filter(None, map(self._index.find, names)), [])
        if len(boxes) != 1:
            raise InputError(f"{image} has {'several boxes' if boxes else 'no box'} in {self.path}")
        return boxes[0]


def _boxes(text: str) -> Iterator[tuple[str, Box]]:
    delimiter, header_line, columns = _layout(text)
    width = len(_COLUMNS)
    for line, row in _rows(text, delimiter):
        if line <= header_line or _columns(row) == columns:
            width = len(row)
            continue
        name, *cells = (row[column] if column < len(row) else "" for column in columns)
        if not any(cells):  # a note, or a picture that has no box yet
            continue
        try:
            if any(row[width:]):  # a comma in a number or a name has moved the rest along
                raise ValueError("it has more cells than there are columns")
            box = tuple(_number(cell, delimiter) for cell in cells)
            if not name or box[0] == box[2] or box[1] == box[3] or max(box) <= 1:
                raise ValueError("give a picture's name, and two opposite corners in pixels")
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
        path = Path(name.replace("\\", "/"))
        yield (path.with_suffix("") if has_picture_extension(path) else path).as_posix(), box


def _layout(text: str) -> tuple[str, int, list[int]]:
    """The delimiter, the header's line, and where each column is. Five bare columns need no header."""
    for delimiter in _DELIMITERS:
        for line, row in _rows(text, delimiter):
            if columns := _columns(row):
                return delimiter, line, columns
    for delimiter in _DELIMITERS:
        first = next((row for _, row in _rows(text, delimiter)), [])
        if len(first) == len(_COLUMNS) and all(cell[:1].isdigit() for cell in first[1:]):
            return delimiter, 0, list(range(len(_COLUMNS)))
    raise ValueError("no row names the columns image, x0, y0, x1 and y1")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _columns(row: Sequence[str]) -> list[int] | None:
    headings = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in row]
    columns = []
    for names in _COLUMNS:
        if (heading := next((name for name in names if name in headings), None)) is None:
            return None
        if headings.count(heading) > 1:
            raise ValueError(f"two columns are named {heading}")
        columns.append(headings.index(heading))
    return columns


def _number(cell: str, delimiter: str) -> float:
    """Where commas part the cells, the point is decimal. Elsewhere either mark may be."""
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})|\s*px$", "", cell.lower())
    if grouped := re.fullmatch(r"([1-9]\d?)([.,])(\d{3})(?:(?!\2)[.,](\d+))?", text):
        thousands, mark, units, decimals = grouped.groups()
        if decimals or (delimiter == "," and mark == ","):
            return float(f"{thousands}{units}.{decimals or 0}")
        if delimiter != ",":
            raise ValueError(
                f"{cell} may be {thousands}{units} or about {thousands}: write whole numbers plainly"
            )
    if not re.fullmatch(_NUMBER, text := text.replace(",", ".")):
        raise ValueError(f"{cell!r} is not a number" if cell else "a box needs all four numbers")
    return float(text)
