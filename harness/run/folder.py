"""The output folder: one run at a time, with the last run's files set aside."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from regulp.harness.run.checkpoint import CHECKPOINT, MAX_LINE_BYTES
from regulp.reports.writing import RENDERINGS
from regulp.results.store import RESULTS, load_record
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
        if moved := _holds_results(folder):
            set_aside(folder, RESULTS, *RENDERINGS)
        for name in (RESULTS, *RENDERINGS):
            (folder / name).unlink(missing_ok=True)
        try:
            yield
        except InputError as error:
            if moved:
                raise InputError(f"{error}\nThe last run's reports are now in {folder / PREVIOUS}") from error
            raise


def _holds_results(folder: Path) -> bool:
    """A run of ours that judged nothing, such as one whose target did not start, displaces no other."""
    if not any((folder / name).exists() for name in (RESULTS, *RENDERINGS)):
        return False
    with suppress(InputError):
        return any(claim.checked for claim in load_record(folder).claims)
    return True


def set_aside(folder: Path, *names: str) -> None:
    for name in names:
        (folder / PREVIOUS / name).unlink(missing_ok=True)
        if (folder / name).exists():
            (folder / PREVIOUS).mkdir(exist_ok=True)
            shutil.move(folder / name, folder / PREVIOUS / name)


def set_aside_checkpoint(folder: Path) -> None:
    """Unless it holds only its heading."""
    with suppress(FileNotFoundError), (folder / CHECKPOINT).open("rb") as file:
        if file.readline(MAX_LINE_BYTES) and file.read(2).strip():
            set_aside(folder, CHECKPOINT)
