"""The output folder: one run at a time, with earlier runs kept and the user's own files left alone."""

import argparse
import filecmp
import gzip
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path

from filelock import FileLock, Timeout

from regulp.harness.run.checkpoint import CHECKPOINT, Checkpoint
from regulp.harness.run.settings import Settings
from regulp.reports.writing import RENDERINGS, make_folder
from regulp.results.record import Record
from regulp.results.store import RESULTS, load_record
from regulp.results.verdicts import has_judged
from regulp.spec import InputError

PREVIOUS, HISTORY = "previous", "history"

_BEGINNINGS = {
    RESULTS: rb'\{\s*"format_version": ?\d+,\s*"conformant"',
    CHECKPOINT: rb'\{"format_version": \d+, "run"|\{"claim":"|$',
    "report.html": rb"(?s)\s*<!doctype html>.*<title>regulp: ",
    "report.md": rb"# regulp: ",
    "report.csv": rb"id,interface,dtype,variant,verdict,",
    "junit.xml": rb'<\?xml [^>]*>\s*<testsuites name="regulp"',
}
"""How each file starts when regulp, in any release, has written it."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder."""
    make_folder(folder)
    try:
        lock = FileLock(folder / ".regulp-lock").acquire(blocking=False)
    except Timeout:
        raise InputError("another run is writing to this folder; choose another with --out", folder) from None
    with lock:
        yield


@contextmanager
def claimed(folder: Path, *, for_run: bool = False) -> Iterator[None]:
    """Take the folder for new reports, and move the old ones out of sight before anything can go wrong."""
    with locked(folder):
        moved_to = set_aside(folder, unless_killed=for_run)
        try:
            refuse_foreign(folder, [RESULTS, *RENDERINGS, *[CHECKPOINT] * for_run])
            yield
        except InputError as error:
            if moved_to:
                raise InputError(f"{error}\nThe last run's reports are now in {moved_to}") from error
            raise


def withdraw_reports(arguments: Sequence[str]) -> None:
    """Move the reports out of the folder that a bad command line names, so that CI cannot publish them."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--out", action="append")
    with suppress(argparse.ArgumentError, InputError, OSError):
        folder = Settings.parse(out=parser.parse_known_args(arguments)[0].out).out
        if _ours(folder, [RESULTS, *RENDERINGS]):
            with locked(folder):
                set_aside(folder, unless_killed=True)


def refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    """Raise an error where writing one of these files would replace a file of the user's."""
    for name in names:
        if (folder / name).exists() and not _ours(folder, [name]):
            raise InputError(
                "was not written by regulp; move it away, or choose another --out", folder / name
            )


@contextmanager
def keeping_changed_renderings(folder: Path) -> Iterator[None]:
    """Let a block render the folder's record again. An old file that differs may hold notes, and is kept."""
    refuse_foreign(folder, RENDERINGS)
    with tempfile.TemporaryDirectory(prefix=".regulp-", dir=folder) as holding:
        copies = [Path(shutil.copy2(path, holding)) for path in _ours(folder, RENDERINGS)]
        try:
            yield
        finally:
            if changed := [old for old in copies if not filecmp.cmp(old, folder / old.name, shallow=False)]:
                _archive(folder, changed)


def set_aside(folder: Path, *, unless_killed: bool = False) -> Path | None:
    """Move the last run's reports to previous/, or to the history if it judged nothing, and say where.

    Its checkpoint is copied along, as --resume may still want it. A killed run has no reports but a record
    that shows no PASS, and may be left where `regulp report` will look for it.
    """
    reports, previous = _ours(folder, [RESULTS, *RENDERINGS]), folder / PREVIOUS
    record = _record_in(folder)
    has_parts = record is not None and Checkpoint(folder).belongs_to(record)
    is_empty = record is not None and not has_judged(record)
    if not reports or (unless_killed and is_empty and has_parts and reports == [folder / RESULTS]):
        return None
    copied = [folder / CHECKPOINT] * has_parts
    displaced = _ours(previous, _BEGINNINGS)
    is_obstructed = len(displaced) < sum((previous / name).exists() for name in _BEGINNINGS)
    if (is_empty and not has_parts) or is_obstructed:
        return _archive(folder, reports, copied)
    if displaced:
        _archive(folder, displaced)
    previous.mkdir(exist_ok=True)
    for path in copied:
        shutil.copy2(path, previous)
    for path in reports:
        shutil.move(path, previous / path.name)
    return previous


def retire_checkpoint(folder: Path, *, void: bool = False) -> None:
    """Clear the way for a new checkpoint. The old one goes to the history, unless it is kept already.

    A void one gets another name there, so that no command reads it.
    """
    path, kept = folder / CHECKPOINT, folder / PREVIOUS / CHECKPOINT
    if path.exists():
        with path.open("rb") as file:
            has_parts = any(line.strip() for line in islice(file, 1, None))
        if has_parts and not (kept.is_file() and filecmp.cmp(path, kept, shallow=False)):
            _archive(folder, [path], prefix="void-" * void)
        path.unlink(missing_ok=True)


def _ours(folder: Path, names: Iterable[str]) -> list[Path]:
    """Return those of the named files that exist and were written by regulp."""
    found = []
    for name in names:
        with suppress(OSError), (folder / name).open("rb") as file:
            if re.match(_BEGINNINGS[name], file.read(1024)) or (name == RESULTS and _record_in(folder)):
                found.append(folder / name)
    return found


def _record_in(folder: Path) -> Record | None:
    with suppress(InputError):
        return load_record(folder / RESULTS)
    return None


def _archive(folder: Path, moved: list[Path], copied: Sequence[Path] = (), prefix: str = "") -> Path:
    """Compress files into a new folder of the history, named after the time at which they were written."""
    written = datetime.fromtimestamp(moved[0].stat().st_mtime, UTC).strftime("%Y-%m-%dT%H%M%SZ")
    names = (f"{written}-{number}".removesuffix("-1") for number in count(1))
    archive = next(path for name in names if not (path := folder / HISTORY / name).exists())
    archive.mkdir(parents=True)
    for path in (*moved, *copied):
        with path.open("rb") as source, gzip.open(archive / f"{prefix}{path.name}.gz", "wb", 3) as packed:
            shutil.copyfileobj(source, packed)
    for path in moved:
        path.unlink()
    return archive
