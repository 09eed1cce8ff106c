"""The one exception that bad input raises, and the codes that service replies carry."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class Code(IntEnum):
    """Values match the constants in the replies of srv/ and action/."""

    OK = 0
    INVALID_REQUEST = 1
    UNKNOWN_OBJECT = 2
    BAD_IMAGE = 3
    NO_CAMERA = 4
    STORAGE_ERROR = 5
    UNAVAILABLE = 6
    NOT_FOUND = 8
    CANCELED = 9
    PREEMPTED = 10
    INTERNAL_ERROR = 11


Ending = tuple[Code, str]  # of a goal or a request, with its message


class AttentionError(ValueError):
    """A request that cannot be met. The text names the cause and the remedy."""

    def __init__(self, message: str, code: Code = Code.INVALID_REQUEST) -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Says in front of an error which file, row or entity it is about."""
    try:
        yield
    except AttentionError as error:
        raise AttentionError(f"{subject}: {error}", error.code) from None
