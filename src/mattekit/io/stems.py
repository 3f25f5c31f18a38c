"""Finding what goes with a picture, by its name without the extension."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Final, Generic, TypeVar

from mattekit.io.folders import has_picture_extension

Value = TypeVar("Value")

MASK_TAGS: Final = ("mask", "alpha", "matte", "cutout", "out", "removebg-preview")
"""What other tools add to a picture's name to name its mask. Any word would pair shoe_2.png with shoe.jpg."""


def tags_for(option: str) -> tuple[str, ...]:
    return MASK_TAGS if option == "mask" else (option,)


def folded(stem: str) -> str:
    """One spelling for all that differ only in case, or in whether accents are composed, as macOS's are not."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", stem).casefold())


class StemIndex(Generic[Value]):
    """Values by stem. A stem may include subfolders.

    Args:
        entries: each stem with its value.
        tags: the words that may follow a picture's stem, as in photo_mask and photo.out.
        taken: the pictures' stems, each of which is its own picture's and no other's with a tag.
    """

    def __init__(
        self, entries: Iterable[tuple[str, Value]], tags: Collection[str] = (), taken: Iterable[str] = ()
    ) -> None:
        self._exact: dict[str, list[Value]] = defaultdict(list)
        self._folded: dict[str, list[Value]] = defaultdict(list)
        self._tagged: dict[str, list[Value]] = defaultdict(list)
        owned = set(map(folded, taken))
        for stem, value in entries:
            self._exact[unicodedata.normalize("NFC", stem)].append(value)
            self._folded[key := folded(stem)].append(value)
            for bare in () if key in owned else _untagged(key, tags):
                self._tagged[bare].append(value)

    def find(self, stem: str) -> list[Value]:
        """All that match a picture's stem equally well: exactly, or else in another case, or else with a tag."""
        exact = self._exact.get(unicodedata.normalize("NFC", stem))
        return exact or self._folded.get(folded(stem)) or self.tagged(stem)

    def tagged(self, stem: str) -> list[Value]:
        return self._tagged.get(folded(stem), [])


def _untagged(stem: str, tags: Collection[str]) -> Iterator[str]:
    if not tags:
        return
    for tag in tags:
        if stem.endswith(tag) and stem[-len(tag) - 1 : -len(tag)] in ("_", "-", ".", " "):
            stem = stem[: -len(tag) - 1]
            yield stem
            break
    if has_picture_extension(Path(stem)):  # photo.jpg.png, or photo.jpg_mask.png
        yield stem.rpartition(".")[0]
