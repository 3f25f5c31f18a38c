"""One run over a folder: plan, skip what is current, and do the rest."""

import dataclasses
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mattekit.batch import fingerprint
from mattekit.batch.dispatch import Workers, dispatch
from mattekit.batch.journal import Journal, open_journal
from mattekit.batch.local import LocalWorkers
from mattekit.batch.plan import Item, only_guide, plan
from mattekit.batch.task import Report, Task
from mattekit.errors import InputError, MattingError, OptionError
from mattekit.io import read_samples
from mattekit.job import Job
from mattekit.messages import Keyword, Message


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one picture. `skipped` means that its output was already up to date."""

    image: Path
    output: Path
    status: Literal["done", "skipped", "failed"]
    error: str | None = None
    notices: tuple[str, ...] = ()
    seconds: float = 0.0


class Batch:
    """Making one plans and checks the work, and writes nothing."""

    def __init__(
        self,
        images: Path,
        output: Path,
        job: Job,
        *,
        jobs: int | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        for name, count in (("jobs", jobs), ("threads", threads)):
            if count is not None and count < 1:
                raise OptionError(f"{name} must be at least 1, not {count}")
        self._output, self._paired, self._job = output, job.paired_files(), _anchored(job)
        self._jobs, self._threads, self._scheduler = jobs, threads, scheduler
        self.items = plan(images, self._paired, output, job.format.lower().lstrip("."))
        self._fingerprint = fingerprint.of_job(self._job)
        self.check_not_inputs(item.output for item in self.items)
        for shared in filter(None, (*self._paired.values(), job.shared_files().get("background"))):
            if not shared.is_dir():
                read_samples(shared)  # if it is damaged, say so once and not for every picture

    def check_not_inputs(self, outputs: Iterable[Path]) -> None:
        """Refuse outputs that are, under any name, files that the batch reads."""
        existing = {identity: path for path in outputs if (identity := _identity(path))}
        inputs = (path for item in self.items for path in chain([item.image], *item.matches.values()))
        for path in chain(self._job.shared_files().values(), inputs) if existing else ():
            if (identity := _identity(path)) in existing:
                raise OptionError(f"the output {existing[identity]} is also an input: choose another place")

    def run(self) -> Generator[Outcome, None, None]:
        """The outcomes: first those that need no work, then the rest as they finish."""
        with open_journal(self._output) as journal:
            pending: list[tuple[Item, str]] = []
            for item in self.items:
                try:
                    key = self._key(item)
                except InputError as error:
                    yield _outcome(item, Report(error.message))
                    continue
                if journal.is_current(item.output, key):
                    yield Outcome(item.image, item.output, "skipped")
                else:
                    pending.append((item, key))
            if pending:
                yield from self._work(pending, journal)

    def _key(self, item: Item) -> str:
        guides = [only_guide(item.image, item.matches[name], path) for name, path in self._paired.items()]
        try:
            return fingerprint.of_item(self._fingerprint, [path.stat() for path in (item.image, *guides)])
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    def _work(self, pending: list[tuple[Item, str]], journal: Journal) -> Iterator[Outcome]:
        def task_of(index: int) -> Task:
            item = pending[index][0]
            job = self._job.with_options(
                **{name: paths[0].absolute() for name, paths in item.matches.items()}
            )
            return Task(job, item.image.absolute(), journal.staging / str(index), item.output)

        with closing(self._workers(len(pending))) as workers:
            for index, report in dispatch(workers, range(len(pending)), task_of):
                (item, key), staged = pending[index], journal.staging / str(index)
                try:
                    if report.error is None:
                        journal.publish(staged, item.output, key)
                except MattingError as error:
                    report = dataclasses.replace(report, error=error.message)
                with suppress(OSError):
                    staged.unlink()
                yield _outcome(item, report)

    def _workers(self, pictures: int) -> Workers:
        if self._scheduler is None:
            return LocalWorkers(pictures, self._jobs, self._threads, self._job.footprint())
        from mattekit.batch.cluster import ClusterWorkers

        return ClusterWorkers(self._scheduler, self._jobs, self._threads)


def _anchored(job: Job) -> Job:
    """The same with absolute paths, for workers that start in other folders."""
    for name in job.paired_inputs().keys() - job.paired_files().keys():
        raise OptionError(Keyword(name), " takes the path of a folder or a file")
    if not isinstance(job.background, str | os.PathLike | None) and np.shape(job.background) != (3,):
        raise OptionError("the background must be a colour or the path of a picture")
    files = job.paired_files() | job.shared_files()
    return job.with_options(**{name: path.absolute() for name, path in files.items()})


def _outcome(item: Item, report: Report) -> Outcome:
    error = report.error
    if error is not None and os.path.isfile(item.output):  # noqa: PTH113 (pathlib's raises on a long name)
        error = Message(error, f"; {item.output} is from an earlier run and is out of date")
    status: Any = "done" if error is None else "failed"
    return Outcome(item.image, item.output, status, error, report.notices, report.seconds)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
