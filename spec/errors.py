"""Errors in what a user hands to regulp."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class InputError(Exception):
    """Bad usage or a bad file. The command line prints the message alone and exits 2."""

    def __init__(self, cause: str, path: Path | None = None, line: int | None = None) -> None:
        place = "".join(f"{part}:" for part in (path, line) if part is not None)
        super().__init__(f"{place} {cause}" if place else cause)


def suggestion(typed: str, names: Iterable[str]) -> str:
    """A question naming the nearest of `names`, to append to a message; empty when none is near."""
    by_lower_case = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(typed[:200].lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
