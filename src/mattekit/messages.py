"""One line for a person, in which each interface spells the options its own way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias


@dataclass(frozen=True)
class Keyword:
    """An option that a message mentions, by its name in Python, with the value to give it if that matters."""

    name: str
    value: str | bool | None = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"


class Detail(str):
    """Another library's own words, which help a programmer and no one else."""


Phrase: TypeAlias = str | Keyword


class Message(str):
    """Text that reads as it should in Python, and remembers which of its words are options."""

    phrases: tuple[Phrase, ...]

    def __new__(cls, *phrases: Phrase) -> Self:
        message = super().__new__(cls, "".join(map(str, phrases)))
        message.phrases = phrases
        return message


def worded(message: Phrase, spell: Callable[[Keyword], str]) -> str:
    """A message with each option spelt by `spell`: as a flag, say, or as a button's label."""
    if isinstance(message, Message):
        return "".join(worded(phrase, spell) for phrase in message.phrases)
    return spell(message) if isinstance(message, Keyword) else message
