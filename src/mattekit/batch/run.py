"""One run over many pictures: plan, pass over what is current or is somebody's work, and do the rest."""

import dataclasses
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mattekit.batch import fingerprint
from mattekit.batch.dispatch import Workers, dispatch
from mattekit.batch.journal import Journal, open_journal
from mattekit.batch.listing import identity_of
from mattekit.batch.local import LocalWorkers
from mattekit.batch.pairing import job_for_each
from mattekit.batch.plan import Item, plan
from mattekit.batch.task import Report, Task
from mattekit.errors import InputError, MattingError, OptionError
from mattekit.io import read_samples
from mattekit.job import Job
from mattekit.messages import Keyword, Message
from mattekit.notices import Notice, doubt_among


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one picture.

    Attributes:
        status: `skipped` means that the output was up to date, and `kept` that somebody has changed it.
        error: why it `failed`.
        doubt: why a person should look at the output, if they should. A skipped one keeps its doubt.
    """

    image: Path
    output: Path
    status: Literal["done", "skipped", "kept", "failed"]
    error: str | None = None
    notices: tuple[str, ...] = ()
    seconds: float = 0.0
    doubt: str | None = None


class Batch:
    """Making one plans and checks the work, and writes nothing. The arguments are `process_folder`'s."""

    def __init__(
        self,
        images: Sequence[Path],
        output: Path,
        options: Mapping[str, Any],
        *,
        boxes: Path | None = None,
        overwrite: bool = False,
        jobs: int | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        for name, count in (("jobs", jobs), ("threads", threads)):
            if count is not None and count < 1:
                raise OptionError(f"{name} must be at least 1, not {count}")
        job = job_for_each(options, boxes)
        self._output, self._job, self._boxes, self._overwrite = output, _anchored(job), boxes, overwrite
        self._jobs, self._threads, self._scheduler = jobs, threads, scheduler
        paired, extension = job.paired_files(), job.format.lower().lstrip(".")
        self.items, self._pairing = plan(images, paired, output, extension, boxes)
        self._fingerprint = fingerprint.of_job(self._job)
        self.check_not_inputs(item.output for item in self.items)
        for shared in filter(None, (*paired.values(), job.shared_files().get("background"))):
            if not shared.is_dir():
                read_samples(shared)  # if it is damaged, say so once and not for every picture

    def check_not_inputs(self, outputs: Iterable[Path]) -> None:
        """Refuse outputs that are, under any name, files that the batch reads."""
        existing = {identity: path for path in outputs if (identity := identity_of(path))}
        own = (
            chain([item.image], *self._pairing.matches(item.image, item.stem).values()) for item in self.items
        )
        inputs = chain(
            filter(None, [self._boxes]), self._job.shared_files().values(), chain.from_iterable(own)
        )
        for path in inputs if existing else ():
            if (identity := identity_of(path)) in existing:
                raise OptionError(f"the output {existing[identity]} is also an input: choose another place")

    def run(self) -> Generator[Outcome, None, None]:
        """The outcomes: first those that need no work, then the rest as they finish."""
        with open_journal(self._output) as journal:
            pending: list[tuple[Item, str]] = []
            for item in self.items:
                try:
                    key = fingerprint.of_item(self._fingerprint, item.image, self._options(item))
                except InputError as error:
                    yield _outcome(item, Report(error.message), journal)
                    continue
                record = journal.matching(item.output)
                if record and record.fingerprint == key:
                    yield Outcome(item.image, item.output, "skipped", doubt=record.doubt)
                elif protected := self._protected(item, key, journal):
                    yield protected
                else:
                    pending.append((item, key))
            if pending:
                yield from self._work(pending, journal)

    def _options(self, item: Item) -> dict[str, Any]:
        options = self._pairing.options(item.image, item.stem)
        return {
            name: value.absolute() if isinstance(value, Path) else value for name, value in options.items()
        }

    def _protected(self, item: Item, key: str, journal: Journal) -> Outcome | None:
        """The outcome, if a file that is not as we wrote it has the output's name."""
        if self._overwrite or not os.path.lexists(item.output) or journal.matching(item.output):
            return None
        remedy = (": replace it with ", Keyword("overwrite", True))
        if (record := journal.latest(item.output)) is None:
            error = Message(
                f"{item.output} is no batch's output, so it was kept and nothing was written", *remedy
            )
            return Outcome(item.image, item.output, "failed", error)
        stale = "" if record.fingerprint == key else ", though it is out of date"
        notice = Notice(f"{item.output} was changed after it was made, so it was kept{stale}", *remedy)
        return Outcome(item.image, item.output, "kept", notices=(notice,))

    def _work(self, pending: list[tuple[Item, str]], journal: Journal) -> Iterator[Outcome]:
        def task_of(index: int) -> Task:
            item = pending[index][0]
            job = self._job.with_options(**self._options(item))
            return Task(job, item.image.absolute(), journal.staging / str(index), item.output)

        with closing(self._workers(len(pending))) as workers:
            for index, report in dispatch(workers, range(len(pending)), task_of):
                (item, key), staged = pending[index], journal.staging / str(index)
                # Again, since a long run leaves time to retouch.
                protected = self._protected(item, key, journal)
                try:
                    if report.error is None and not protected:
                        journal.publish(staged, item.output, key, doubt_among(report.notices))
                except MattingError as error:
                    report = dataclasses.replace(report, error=error.message)
                with suppress(OSError):
                    staged.unlink()
                yield protected or _outcome(item, report, journal)

    def _workers(self, pictures: int) -> Workers:
        if self._scheduler is None:
            return LocalWorkers(pictures, self._jobs, self._threads, self._job.footprint())
        from mattekit.batch.cluster import ClusterWorkers

        return ClusterWorkers(self._scheduler, self._jobs, self._threads)


def _anchored(job: Job) -> Job:
    """The same with absolute paths, for workers that start in other folders."""
    if in_memory := job.paired_inputs().keys() - job.paired_files().keys():
        raise OptionError(Keyword(min(in_memory)), " takes the path of a folder or a file")
    if not isinstance(job.background, str | os.PathLike | None) and np.asarray(job.background).shape != (3,):
        raise OptionError("the background must be a colour or the path of a picture")
    files = job.paired_files() | job.shared_files()
    return job.with_options(**{name: path.absolute() for name, path in files.items()})


def _outcome(item: Item, report: Report, journal: Journal) -> Outcome:
    if (error := report.error) is None:
        return Outcome(
            item.image, item.output, "done", None, report.notices, report.seconds, doubt_among(report.notices)
        )
    if journal.latest(item.output) and os.path.lexists(item.output):
        error = Message(error, f"; {item.output} is from an earlier run and is out of date")
    return Outcome(item.image, item.output, "failed", error, report.notices, report.seconds)
