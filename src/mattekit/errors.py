"""Everything that mattekit raises on purpose. A message is one line: the cause, then what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from mattekit.messages import Message, Phrase


class MattingError(Exception):
    """The base of the family. Its arguments are the phrases of its message: text, and `Keyword`s for options."""

    def __init__(self, *phrases: Phrase) -> None:
        super().__init__(Message(*phrases))

    @property
    def message(self) -> Message:
        return self.args[0]


class InputError(MattingError, ValueError):
    """A picture, guide, data set or weights file cannot be used."""


class OptionError(MattingError, ValueError):
    """The call itself is wrong, whatever the pictures hold. The command exits with status 2."""


class OutputError(MattingError):
    """A result cannot be written."""


class UnavailableError(MattingError):
    """An extra, a model or a device is not on this machine."""


@contextmanager
def needs_extra(extra: str, purpose: Phrase) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UnavailableError(
            purpose,
            f" needs the '{extra}' extra ({error.name} is missing): "
            f'run pip install ".[{extra}]" in mattekit\'s folder',  # Windows's shell knows only double quotes
        ) from error
