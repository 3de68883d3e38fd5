"""Writes a record and its renderings to a folder."""

from contextlib import suppress
from pathlib import Path

from regulp.results.record import Record
from regulp.results.store import RESULTS, as_json, load_record, replace_file
from regulp.results.verdicts import sealed
from regulp.spec import InputError

RENDERINGS = ("report.html", "report.md", "report.csv", "junit.xml")


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file, where a folder for the reports is wanted", folder)
    folder.mkdir(parents=True, exist_ok=True)


def begin_reports(record: Record, folder: Path) -> None:
    """Replace the folder's reports by the results.json of a run that starts, in which nothing has passed."""
    _remove(folder, RESULTS, *RENDERINGS)
    replace_file(folder / RESULTS, as_json(sealed(record)))


def write_reports(record: Record, folder: Path) -> Record:
    """Write every report, and return the sealed record. The folder never holds files of two runs."""
    record = sealed(record)
    _remove(folder, *RENDERINGS)
    try:
        replace_file(folder / RESULTS, as_json(record))
    except BaseException:
        if not _holds_start_of(record, folder):
            (folder / RESULTS).unlink(missing_ok=True)
        raise
    write_renderings(record, folder)
    return record


def write_renderings(record: Record, folder: Path) -> None:
    """Render the sealed record whose results.json lies in `folder`."""
    # Imported here, so that starting a run or reading a record does not load Jinja.
    from regulp.reports.csvfile import render_csv
    from regulp.reports.junit import render_junit
    from regulp.reports.markdown import render_markdown
    from regulp.reports.page import render_html

    for name, render in zip(
        RENDERINGS, (render_html, render_markdown, render_csv, render_junit), strict=True
    ):
        replace_file(folder / name, render(record))


def _holds_start_of(record: Record, folder: Path) -> bool:
    with suppress(InputError):
        stored = load_record(folder)
        return stored.exit_status == 2 and stored.timing.started == record.timing.started
    return False


def _remove(folder: Path, *names: str) -> None:
    """Delete the named reports, and any drafts of them that a killed writer left."""
    make_folder(folder)
    for name in names:
        for path in (folder / name, *folder.glob(f".{name}.*.tmp")):
            path.unlink(missing_ok=True)
