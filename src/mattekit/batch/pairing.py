"""The options that differ from picture to picture: a file from a folder, or a box from a table."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from mattekit.batch.boxes import Boxes
from mattekit.batch.listing import ByStem, check_readable, identity_of, pictures_in
from mattekit.errors import InputError, OptionError
from mattekit.io.stems import StemIndex, tags_for
from mattekit.job import Job
from mattekit.messages import Keyword


def job_for_each(options: Mapping[str, Any], boxes: Path | None) -> Job:
    """The job of `JobOptions`. With `boxes`, it has a box that each picture's own will replace."""
    if boxes is None:
        return Job.of(**options)
    if options.get("box") is not None:
        raise OptionError("give either ", Keyword("box"), " or ", Keyword("boxes"), ", not both")
    return Job.of(**{**options, "box": (0, 0, 1, 1)})


class Pairing:
    """Pairs pictures with the `paired` options' files. A path that is no folder is one file for all.

    Attributes:
        pictures: those given, less any that turn out to be the others' guides.
    """

    def __init__(
        self,
        pictures: ByStem,
        paired: Mapping[str, Path],
        boxes: Path | None = None,
        excluding: Collection[Path] = (),
    ) -> None:
        self._paired, self._boxes = paired, Boxes(boxes) if boxes else None
        folders = {name: path for name, path in paired.items() if path.is_dir()}
        shared = [path for name, path in paired.items() if name not in folders]
        for path in shared:
            check_readable(path)
        self.pictures = _without(pictures, shared)
        self._indices: dict[str, StemIndex[Path]] = {}
        self._beside: dict[str, StemIndex[Path]] = {}
        for name, folder in folders.items():
            files = _entries(pictures_in(folder, excluding=[*excluding, *folders.values()]))
            self._indices[name] = StemIndex(files, tags_for(name), taken=pictures)
            self._beside[name] = StemIndex(files, tags_for(name))
        beside = [
            path
            for name in folders
            for stem, paths in self.pictures.items()
            for path in self._tagged_beside(name, paths[0], stem)
        ]
        self.pictures = _without(self.pictures, beside)

    def matches(self, image: Path, stem: str) -> dict[str, list[Path]]:
        """For each option, all the files that match a picture. There should be one."""
        return {
            name: self._tagged_beside(name, image, stem) or self._indices[name].find(stem)
            if name in self._indices
            else [path]
            for name, path in self._paired.items()
        }

    def options(self, image: Path, stem: str) -> dict[str, Any]:
        """One picture's own options, for `Job.with_options`."""
        own: dict[str, Any] = {"box": self._boxes.box_of(image, stem)} if self._boxes else {}
        for name, files in self.matches(image, stem).items():
            kind = "plate" if name == "plate" else "guide"
            if not files:
                raise InputError(f"{image} has no {kind} of the same stem in {self._paired[name]}")
            if len(files) > 1:
                raise InputError(f"{image} has several {kind}s ({', '.join(map(str, files))}): keep one")
            own[name] = files[0]
        return own

    def _tagged_beside(self, name: str, image: Path, stem: str) -> list[Path]:
        """Where guides lie among their pictures, photo_mask.png is a better match for photo.jpg than itself."""
        tagged = self._beside[name].tagged(stem)
        return (
            tagged
            if tagged and identity_of(image) in map(identity_of, self._indices[name].find(stem))
            else []
        )


def _entries(files: ByStem) -> list[tuple[str, Path]]:
    return [(stem, path) for stem, paths in files.items() for path in paths]


def _without(pictures: ByStem, files: Iterable[Path]) -> ByStem:
    barred = {(file.name, identity_of(file)) for file in files}
    names = {name for name, _ in barred}  # so that few files are asked for their identity
    kept = {
        stem: [
            path for path in paths if path.name not in names or (path.name, identity_of(path)) not in barred
        ]
        for stem, paths in pictures.items()
    }
    return {stem: paths for stem, paths in kept.items() if paths}
