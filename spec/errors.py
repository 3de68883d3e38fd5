"""Errors in what a user hands to regulp."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

_DTYPES = {
    **dict.fromkeys(("float16", "fp16", "f16"), "half"),
    **dict.fromkeys(("float32", "fp32", "f32"), "float"),
    "bf16": "bfloat16",
}
"""Other names of the table's dtypes. By spelling alone, float16 is nearest to float or bfloat16."""


class InputError(Exception):
    """Bad usage or a bad file. The command line prints the message alone and exits 2."""

    def __init__(self, cause: str, path: Path | None = None, line: int | None = None) -> None:
        place = "".join(f"{part}:" for part in (path, line) if part is not None)
        super().__init__(f"{place} {cause}" if place else cause)


def suggestion(typed: str, names: Iterable[str]) -> str:
    """Return a question that names the nearest of `names`, to end a message with; empty if none is near."""
    by_lower_case = {name.lower(): name for name in names}
    meant = re.sub(r"[^.-]+", lambda word: _DTYPES.get(word[0], word[0]), typed[:200].lower())
    nearest = difflib.get_close_matches(meant, by_lower_case, n=1)
    return f"; did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
