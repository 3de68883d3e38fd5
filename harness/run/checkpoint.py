"""The parts of a run, appended to a file as they end, one line of JSON each."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from regulp.harness.run.work import Finished
from regulp.results.record import Record
from regulp.results.store import open_stored, stored_file
from regulp.results.verdicts import not_known
from regulp.spec import InputError

CHECKPOINT = "checkpoint.jsonl"
FORMAT_VERSION = 1
MAX_LINE_BYTES = 4 << 20


class Checkpoint:
    """Reads and writes the checkpoint of a folder. Its first line is the run's fingerprint."""

    def __init__(self, folder: Path) -> None:
        self.path = stored_file(folder, CHECKPOINT)

    def fingerprint(self) -> dict[str, str]:
        """Return the settings that decided the stored results; none where no line follows them."""
        if not self.path.exists():
            return {}
        with open_stored(self.path) as file:
            line, following = file.readline(MAX_LINE_BYTES), file.read(2)
        if not following.strip():
            return {}
        try:
            header = json.loads(line)
            newer, stored = header["format_version"] > FORMAT_VERSION, dict(header["run"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError("not a checkpoint of regulp", self.path, 1) from None
        if newer:
            raise InputError(
                "its format_version is newer than this regulp reads; upgrade regulp", self.path, 1
            )
        return stored

    def belongs_to(self, record: Record) -> bool:
        """Return whether it holds parts of the run that the record describes."""
        with suppress(InputError):
            stored = self.fingerprint()
            found = [stored.get(name) for name in ("target", "spec", "input generators")]
            return found == [record.target.name, record.spec_digest, record.scope.inputs]
        return False

    def parts(self) -> list[Finished]:
        """Return the stored parts, oldest first, without any whose line a kill or a full disk cut short."""
        finished = []
        with open_stored(self.path) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(
                        f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB", self.path, number
                    )
                with suppress(ValidationError):
                    finished.append(Finished.model_validate_json(line))
        return finished

    def begin(self, fingerprint: Mapping[str, str]) -> None:
        """Write the first line or, in a checkpoint that exists, end a line that was cut short."""
        header = json.dumps({"format_version": FORMAT_VERSION, "run": fingerprint})
        self._append("" if self.path.exists() else header)

    def add(self, finished: Finished) -> None:
        self._append(finished.model_dump_json(exclude_defaults=True))

    def _append(self, line: str) -> None:
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            raise InputError(f"could not be written: {error.strerror}", self.path) from error


def latest_and_troubles(parts: list[Finished]) -> tuple[dict[tuple[str, int], Finished], list[Finished]]:
    """Return the last stored result of each part, and the results before those that had trouble."""
    latest: dict[tuple[str, int], Finished] = {}
    troubles = []
    for each in parts:
        before = latest.get((each.claim, each.part))
        if before and before.trouble() and not (before.is_provisional and not_known(each.evidence)):
            troubles.append(before)
        latest[each.claim, each.part] = each
    return latest, troubles


def first_difference(before: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    """Describe the first setting that differs, if any does."""
    changed = (name for name in {**now, **before} if before.get(name) != now.get(name))
    return next((f"the {name} was {before.get(name)}, and is now {now.get(name)}" for name in changed), None)
