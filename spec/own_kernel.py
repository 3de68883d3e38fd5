"""Reads the user's own Ascend C function, which a claim may name in place of the vendor's instruction."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from regulp.spec.errors import InputError

MAX_FILES, MAX_BYTES = 64, 1 << 22

_FUNCTION = re.compile(r"(.+?):([A-Za-z_]\w*(?:::[A-Za-z_]\w*)*)", re.ASCII)
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


@dataclass(frozen=True)
class OwnKernel:
    """A device function and its source, read once so that what is built is what the record names."""

    file_name: str
    function: str
    digest: str
    """The digest covers the function's name and its source, and not where the files lie."""
    source: str = field(repr=False, compare=False)
    """The source has its own headers in place of their `#include` lines, and `#line` marks for errors."""

    @classmethod
    def read(cls, reference: str, folder: Path = Path()) -> Self:
        """Read `FILE:FUNCTION`, where FILE is relative to `folder`."""
        if not (found := _FUNCTION.fullmatch(reference.strip())):
            raise InputError(
                f"a kernel is FILE:FUNCTION, such as sigmoid.h:FastSigmoid, not {reference[:200]!r}"
            )
        path, texts = folder / Path(found[1]).expanduser(), dict[Path, str]()
        source = _with_local_headers(path.resolve(), texts)
        digest = hashlib.sha256(repr([found[2], *texts.values()]).encode()).hexdigest()[:16]
        return cls(path.name, found[2], digest, source)

    def __str__(self) -> str:
        return f"{self.file_name}:{self.function}"


def _with_local_headers(path: Path, texts: dict[Path, str]) -> str:
    """Return a file's text with its own headers in place, each once, and add all their texts to `texts`."""
    if not path.is_file():
        raise InputError("the kernel's file does not exist", path)
    if len(texts) >= MAX_FILES or path.stat().st_size > MAX_BYTES:
        raise InputError(f"a kernel may have {MAX_FILES} files of up to {MAX_BYTES:,} bytes each", path)
    texts[path] = path.read_text(encoding="utf-8-sig", errors="replace")
    name = json.dumps(str(path), ensure_ascii=False)
    lines = [f"#line 1 {name}"]
    for number, line in enumerate(texts[path].split("\n"), 1):
        if (include := _INCLUDE.match(line)) and (header := (path.parent / include[1]).resolve()).is_file():
            included = "" if header in texts else _with_local_headers(header, texts)
            lines += [included, f"#line {number + 1} {name}"]
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
