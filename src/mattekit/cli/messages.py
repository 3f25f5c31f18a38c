"""Text for the terminal."""


def one_line(text: str) -> str:
    """The text with its line breaks and control codes spelt out, since a file's name may hold any."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
