"""The errors that users see without a traceback."""

import re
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


def without_password(url: str) -> str:
    """For messages and pages."""
    return re.sub(r"(?<=://)[^/]*@", "", url)
