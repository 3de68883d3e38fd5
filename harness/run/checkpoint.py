"""The finished parts of a run, appended as they come, one line of JSON each."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from regulp.harness.run.work import Finished
from regulp.spec import InputError

CHECKPOINT = "checkpoint.jsonl"
FORMAT_VERSION = 1
MAX_LINE_BYTES = 4 << 20


class Checkpoint:
    def __init__(self, folder: Path, fingerprint: Mapping[str, str]) -> None:
        self.path = folder / CHECKPOINT
        self._fingerprint = dict(fingerprint)

    def load(self) -> list[Finished]:
        """A line that a kill or a full disk cut short is passed over, and its part runs again."""
        finished = []
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            header = file.readline(MAX_LINE_BYTES)
            if header.endswith(b"\n") or len(header) == MAX_LINE_BYTES:
                self._check(header)
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 2):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(
                        f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB", self.path, number
                    )
                with suppress(ValidationError):
                    finished.append(Finished.model_validate_json(line))
        return finished

    def open(self, *, keep: bool) -> None:
        if keep:
            # Ends a line that was cut short.
            self._append("")
        else:
            self.path.unlink(missing_ok=True)
            self._append(json.dumps({"format_version": FORMAT_VERSION, "run": self._fingerprint}))

    def add(self, finished: Finished) -> None:
        self._append(finished.model_dump_json(exclude_defaults=True))

    def _append(self, line: str) -> None:
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            raise InputError(f"could not be written: {error.strerror}", self.path) from error

    def _check(self, line: bytes) -> None:
        try:
            header = json.loads(line)
            newer, stored = header["format_version"] > FORMAT_VERSION, dict(header["run"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError("not a checkpoint of regulp", self.path, 1) from None
        if newer:
            raise InputError(
                "its format_version is newer than this regulp reads; upgrade regulp", self.path, 1
            )
        if change := first_difference(stored, self._fingerprint):
            raise InputError(f"cannot resume: {change}. Leave out --resume to start afresh", self.path, 1)


def first_difference(before: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    changed = (name for name in {**now, **before} if before.get(name) != now.get(name))
    return next((f"the {name} was {before.get(name)}, and is now {now.get(name)}" for name in changed), None)
