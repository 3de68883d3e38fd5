"""A folder through which the processes of one run leave each other notes."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Scratch:
    """Keeps small notes by name. A worker on another machine lacks the folder, and reads only its own."""

    folder: Path
    notes: dict[str, bytes] = field(default_factory=dict)

    def write(self, name: str, note: bytes = b"") -> None:
        self.notes[name] = note
        with suppress(OSError):
            # Another worker may be reading it.
            (draft := self.folder / f"{os.getpid()}.draft").write_bytes(note)
            draft.replace(self.folder / name)

    def read(self, name: str) -> bytes | None:
        with suppress(OSError):
            return self.notes[name] if name in self.notes else (self.folder / name).read_bytes()
        return None
