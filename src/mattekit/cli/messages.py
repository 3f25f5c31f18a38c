"""Text for the terminal."""

import sys

from mattekit.messages import Keyword, Message, Phrase, worded
from mattekit.notices import Doubt

_FLAGS = {"points": "point", "not_points": "not_point"}  # those that are repeated, where Python takes a list


def one_line(text: str) -> str:
    """The text with options as flags, and with line breaks and control codes spelt out: a file's name may hold any."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in with_flags(text))


def with_flags(text: str) -> str:
    return worded(text, _flag)


def say(*phrases: Phrase) -> None:
    print(one_line(Message(*phrases)), file=sys.stderr)  # looked up now: a progress bar replaces it


def tell(notice: str) -> None:
    say("check: " if isinstance(notice, Doubt) else "", notice)


def _flag(keyword: Keyword) -> str:
    flag = f"--{_FLAGS.get(keyword.name, keyword.name).replace('_', '-')}"
    return f"{flag} {keyword.value}" if isinstance(keyword.value, str) else flag
