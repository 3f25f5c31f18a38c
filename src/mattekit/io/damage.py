"""A library's failure over a file, as one line."""

import struct
from typing import Final

from mattekit.errors import InputError
from mattekit.messages import Detail

MALFORMED: Final = (SyntaxError, ValueError, TypeError, LookupError, OSError, ArithmeticError, struct.error)
"""What Pillow raises over a damaged file."""


def damaged(name: str, error: Exception) -> InputError:
    cause = Detail(f" ({first_line(error)})")
    return InputError(f"{name} is truncated, damaged or of an unusual kind", cause)


def first_line(error: Exception) -> str:
    text = getattr(error, "detail", "") or str(error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__
