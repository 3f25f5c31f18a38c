"""What a batch tells the person who runs it, on standard error, and the program that runs it, as JSON."""

import dataclasses
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TextIO

from mattekit.batch.run import Outcome
from mattekit.cli.messages import say, with_flags
from mattekit.io.atomic import writing
from mattekit.notices import Doubt

_SECONDS_BETWEEN_LOG_LINES = 5
_SECONDS_TO_JUDGE_PACE = 0.5


def follow(outcomes: Iterable[Outcome], total: int, json_lines: TextIO | None) -> int:
    """Report each outcome and then a summary. Returns the number that failed."""
    counts, start = Counter[str](), time.monotonic()
    ending = "; stopped: run the same command again to go on"
    pace, doubtful = _Pace(), list[Outcome]()
    try:
        with _display(total) as show:
            for outcome in outcomes:
                counts[outcome.status] += 1
                doubtful += [outcome] if outcome.doubt else []
                _tell(outcome, json_lines)
                show(counts.total(), pace.time_left(outcome, total - counts.total()))
        ending = ""
    finally:
        if doubtful:  # together at the end, where those of a long or resumed run are not lost from sight
            say(f"{len(doubtful)} to check:")
            for outcome in sorted(doubtful, key=lambda outcome: outcome.output):
                say(f"  {outcome.output}: {outcome.doubt}")
        if counts:
            kept = f"{counts['kept']} kept as retouched, " if counts["kept"] else ""
            print(
                f"{counts['done']} done, {counts['skipped']} skipped as up to date, {kept}"
                f"{counts['failed']} failed, of {total} in {_clock(time.monotonic() - start)}{ending}",
                file=sys.stderr,
            )
    return counts["failed"]


class _Pace:
    """The rate since the first picture that took work: skipped ones and start-up say nothing of the rest."""

    def __init__(self) -> None:
        self._start, self._since = 0.0, -1

    def time_left(self, outcome: Outcome, remaining: int) -> str:
        self._since += outcome.seconds > 0
        if self._since <= 0 and outcome.seconds > 0:
            self._start = time.monotonic()
        elapsed = time.monotonic() - self._start
        if self._since <= 0 or elapsed < _SECONDS_TO_JUDGE_PACE:
            return ""
        return f"{_clock(elapsed / self._since * remaining)} left"


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _tell(outcome: Outcome, json_lines: TextIO | None) -> None:
    for notice in outcome.notices:
        if not isinstance(notice, Doubt):
            say(f"{outcome.image}: ", notice)
    if outcome.error:
        name = "" if str(outcome.image) in outcome.error else f"{outcome.image}: "
        say(f"failed: {name}", outcome.error)
    if json_lines:
        record = dataclasses.asdict(outcome) | {
            "error": outcome.error and with_flags(outcome.error),
            "notices": list(map(with_flags, outcome.notices)),
            "seconds": round(outcome.seconds, 3),
        }
        with writing("the JSON lines"):
            print(json.dumps(record, default=str), file=json_lines, flush=True)


@contextmanager
def _display(total: int) -> Iterator[Callable[[int, str], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        columns = BarColumn(), MofNCompleteColumn(), "{task.description}"
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=total)
            yield lambda finished, left: bar.update(task, completed=finished, description=left)
        return

    due = 0.0

    def log(finished: int, left: str) -> None:
        nonlocal due
        if left and finished < total and time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            print(f"{finished}/{total}, {left}", file=sys.stderr)

    yield log
