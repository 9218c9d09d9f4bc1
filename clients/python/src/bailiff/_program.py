"""Finds the `bailiff` program."""

import os
import sys
from pathlib import Path

from ._errors import ProgramNotFoundError


def find_program(given: str | os.PathLike[str] | None = None) -> Path:
    """The program that is given, or in BAILIFF_PROGRAM, or carried by this package.

    The PATH is not searched, since the untrusted workspace may be on it.
    """
    if sys.platform != "linux":
        raise ProgramNotFoundError(f"this package runs only on Linux, and not on {sys.platform}")
    if given is None:
        given = os.environ.get("BAILIFF_PROGRAM", Path(__file__).with_name("bailiff"))
    if not (os.path.isfile(given) and os.access(given, os.X_OK)):
        raise ProgramNotFoundError(f"{os.fspath(given)!r} is not the bailiff program")
    return Path(given).absolute()
