"""The commands that work on stored runs, and the schemas of regulp's files."""

import sys
from enum import auto
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from regulp.spec import InputError
from regulp.spec.terms import Word

_RUN_HELP = "The folder of a run, or its results.json."
Run = Annotated[Path, Argument(metavar="DIR", help=_RUN_HELP, show_default=False)]


class FileKind(Word):
    SPEC = auto()
    DEVIATIONS = auto()
    RESULTS = auto()


def report(
    run: Run,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="The folder to write to; by default, the run's own.")
    ] = None,
) -> None:
    """Render a stored run again, and exit with its status."""
    from regulp.harness.run.folder import claimed
    from regulp.reports import writing
    from regulp.reports.terminal import print_summary
    from regulp.results import store

    record = store.load_record(run)
    source = store.results_path(run)
    folder = out or source.parent
    stored = folder / store.RESULTS
    if stored.exists() and stored.samefile(source):
        writing.write_renderings(record, folder)
    elif out is None and stored.exists():
        raise InputError(f"the reports beside it belong to {stored}; name another folder with --out", source)
    else:
        with claimed(folder):
            writing.write_reports(record, folder)
    print_summary(record, folder)
    raise Exit(record.exit_status)


def merge(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="The runs to join.", show_default=False)],
    out: Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.", show_default=False)],
) -> None:
    """Join shards, or runs of different selections, into one report, and exit with its status."""
    from regulp.harness.run.folder import PREVIOUS, claimed
    from regulp.reports import writing
    from regulp.reports.terminal import print_summary
    from regulp.results import store
    from regulp.results.merging import merge_records

    replaced = {(folder / store.RESULTS).resolve() for folder in (out, out / PREVIOUS)}
    if replaced & {store.results_path(run).resolve() for run in runs}:
        raise InputError(
            "is one of the runs to merge, and would be overwritten; name another with --out", out
        )
    with claimed(out):
        record = writing.write_reports(merge_records({str(run): store.load_record(run) for run in runs}), out)
    print_summary(record, out)
    raise Exit(record.exit_status)


def diff(
    before: Annotated[Path, Argument(metavar="A", help=f"The baseline. {_RUN_HELP}", show_default=False)],
    after: Annotated[Path, Argument(metavar="B", help="The run to hold against it.", show_default=False)],
) -> None:
    """Compare two runs, and exit 1 where B has regressed from A."""
    from regulp.reports.diff import describe_comparison
    from regulp.results.comparing import compare_records
    from regulp.results.store import load_record

    records = load_record(before), load_record(after)
    comparison = compare_records(*records)
    print(describe_comparison(*records, comparison))
    raise Exit(1 if comparison.regressions else 0)


def draft(run: Run) -> None:
    """Print a tight deviations file for a run's unexcused failures."""
    from regulp.reports.drafting import draft_deviations
    from regulp.results.store import load_record

    record = load_record(run)
    if not any(claim.tally.extents for claim in record.claims):
        print(f"regulp: {run} has no unexcused failure, so the draft has no entry", file=sys.stderr)
    print(draft_deviations(record), end="")
    if record.exit_status == 2:
        raise InputError("this run did not finish, so the draft misses what it never judged", run)


def schema(
    kind: Annotated[FileKind, Argument(metavar="spec|deviations|results", case_sensitive=False)],
) -> None:
    """Print the JSON Schema of one of regulp's files."""
    from regulp.harness.cli.schemas import schema_text

    print(schema_text(kind), end="")
