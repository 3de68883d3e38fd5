"""Finds the user's headers that a source reaches through the compiler's flags, so that an edit is seen.

It follows `#include` lines without preprocessing, and so may find more headers than the compiler reads.
"""

import os
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

# The flags are matched one to a line, as a value may follow its flag in the same word or in the next.
_FOLDER_FLAG = re.compile(r"(?m)^(?:-I|-isystem|-iquote|-idirafter|--include-directory)[=\n]?(.+)")
_HEADER_FLAG = re.compile(r'(?m)^(?:--?include[=\n]?|--?imacros[=\n]?|-D\n?\w+=["<])([^">\n]+)')
_FOLDER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
_HEADER_LINE = re.compile(r'#\s*(?:include|include_next|define\s+\w+)\s*["<]([^">\n]+)')
"""A macro may hold the name of a header, for `#include MACRO`."""


def included_texts(source: str, flags: Sequence[str]) -> list[str]:
    """Return the text of each header that the source or the flags name, and of those that these name."""
    words = "\n".join(flags)
    folders = _FOLDER_FLAG.findall(words)
    for variable in _FOLDER_VARIABLES:
        folders += filter(None, os.environ.get(variable, "").split(os.pathsep))
    texts: dict[Path, str] = {}
    waiting = deque((Path(), name) for name in _HEADER_FLAG.findall(words) + _HEADER_LINE.findall(source))
    while waiting:
        beside, name = waiting.popleft()
        for path in (Path(folder, name) for folder in (beside, *folders)):
            # The compiler reports a header that it needs and cannot read.
            with suppress(OSError):
                if path.is_file() and (real := path.resolve()) not in texts:
                    texts[real] = path.read_text(encoding="utf-8", errors="backslashreplace")
                    waiting.extend((path.parent, inner) for inner in _HEADER_LINE.findall(texts[real]))
    return list(texts.values())
