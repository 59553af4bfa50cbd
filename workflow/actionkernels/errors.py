"""The errors that users see without a traceback."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class UserError(ValueError):
    """Something that the user can mend; the message says what and how."""


class FileError(UserError):
    """A file that cannot be used, and why."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@contextmanager
def blaming(path: str | PathLike[str]) -> Iterator[None]:
    """Name the file in errors from code that sees only its content."""
    try:
        yield
    except FileError:
        raise
    except UserError as error:
        raise FileError(path, str(error)) from None


def without_password(url: str) -> str:
    """For messages and pages."""
    return re.sub(r"(?<=://)[^/]*@", "", url)
