"""The output folder: one run at a time, with the last run's files set aside."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from regulp.harness.checkpoint import CHECKPOINT
from regulp.reports.store import RENDERINGS, RESULTS
from regulp.spec import InputError

PREVIOUS = "previous"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Moves old reports to previous/, so that a typo neither loses them nor passes them off as new."""
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file, where a folder for the reports is wanted", folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError("another run is writing to this folder; choose another with --out", folder) from None
    with lock:
        # Only a run that ended has renderings; the bare results.json of a killed one displaces nothing.
        if any((folder / name).exists() for name in RENDERINGS):
            set_aside(folder, RESULTS, *RENDERINGS)
        (folder / RESULTS).unlink(missing_ok=True)
        yield


def set_aside(folder: Path, *names: str) -> None:
    for name in names:
        (folder / PREVIOUS / name).unlink(missing_ok=True)
        if (folder / name).exists():
            (folder / PREVIOUS).mkdir(exist_ok=True)
            shutil.move(folder / name, folder / PREVIOUS / name)


def set_aside_checkpoint(folder: Path) -> None:
    if (folder / CHECKPOINT).exists():
        set_aside(folder, CHECKPOINT)
