"""Failures that a person can put right. Each message names the cause and the cure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class EdgegasError(Exception):
    """Bad input or a hostile circumstance, as opposed to a bug."""

    def __init__(self, message: str, options: Sequence[str] = ()) -> None:
        """`options` are words that would make the same command work."""
        super().__init__(message)
        self.options = tuple(options)


class UsageError(EdgegasError):
    """Options that are missing or do not go together."""


class DoubtError(EdgegasError):
    """It would be done if the person, having read the message, asked again."""


class TooSlowError(EdgegasError):
    """Samples come too seldom for the model."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the name of a file or port before the message of any failure within."""
    try:
        yield
    except EdgegasError as error:
        raise type(error)(f"{source}: {error}", error.options) from error
