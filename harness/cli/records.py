"""The commands that work on stored runs, and the schemas of regulp's files."""

import sys
from contextlib import suppress
from enum import auto
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import DEFAULTS, Settings
from regulp.spec import InputError
from regulp.spec.terms import Word

_RUN_HELP = "The folder of a run, or its results.json."
Run = Annotated[Path, Argument(metavar="DIR", help=_RUN_HELP, show_default=False)]


class FileKind(Word):
    SPEC = auto()
    DEVIATIONS = auto()
    RESULTS = auto()


@takes("out")
def report(settings: Settings, run: Run) -> None:
    """Render a stored run again, in its own folder unless --out names another, and exit with its status."""
    from regulp.harness.run.folder import claimed, keeping_changed_renderings, locked
    from regulp.harness.run.recovery import load_run
    from regulp.reports.terminal import print_summary
    from regulp.reports.writing import write_renderings, write_reports
    from regulp.results.store import load_record, results_path

    record, source = load_run(run), results_path(run)
    folder = source.parent if settings.out is DEFAULTS.out else settings.out
    stored = results_path(folder)
    if stored.resolve() == source.resolve():
        with keeping_changed_renderings(folder):
            write_renderings(record, folder)
        # A run that is still going keeps its own results.json.
        with suppress(InputError):
            if record.problem and record != load_record(source):
                with locked(folder):
                    write_reports(record, folder)
    elif settings.out is DEFAULTS.out and stored.exists():
        raise InputError(f"the reports beside it belong to {stored}; name another folder with --out", source)
    else:
        with claimed(folder):
            write_reports(record, folder)
    print_summary(record, folder)
    raise Exit(record.exit_status)


@takes("out", required="out")
def merge(
    settings: Settings,
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="The runs to join.", show_default=False)],
) -> None:
    """Join shards, or runs of different selections, into one report, and exit with its status."""
    from regulp.harness.run.folder import PREVIOUS, claimed
    from regulp.harness.run.recovery import load_run
    from regulp.reports.terminal import print_summary
    from regulp.reports.writing import write_reports
    from regulp.results.merging import merge_records
    from regulp.results.store import RESULTS, results_path

    out = settings.out
    replaced = {(folder / RESULTS).resolve() for folder in (out, out / PREVIOUS)}
    if replaced & {results_path(run).resolve() for run in runs}:
        raise InputError("is one of the runs to merge, and would be replaced; name another with --out", out)
    with claimed(out):
        record = write_reports(merge_records({str(run): load_run(run) for run in runs}), out)
    print_summary(record, out)
    raise Exit(record.exit_status)


def diff(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="A B...", help="Runs, as folders or results files. A is the baseline.", show_default=False
        ),
    ],
    same_bits: Annotated[
        bool, Option("--same-bits", help="Count any change of bits as a regression.")
    ] = False,
) -> None:
    """Compare two runs in full, or many in one table, and exit 1 where one has regressed."""
    from regulp.harness.run.recovery import load_run
    from regulp.reports.diff import describe_comparison, describe_standings
    from regulp.results.comparing import compare_records
    from regulp.results.outliers import rank_runs
    from regulp.results.store import load_brief_record

    if len(runs) < 2:
        raise InputError("diff takes at least two runs")
    if len(runs) == 2:
        before, after = map(load_run, runs)
        comparison = compare_records(before, after, same_bits=same_bits)
        print(describe_comparison(before, after, comparison))
        raise Exit(1 if comparison.regressions else 0)
    standings = rank_runs(
        list(map(str, runs)),
        lambda name: load_brief_record(Path(name)) or load_run(Path(name)),
        same_bits=same_bits,
    )
    print(describe_standings(standings))
    raise Exit(1 if any(run.regressions for run in standings) else 0)


def draft(run: Run) -> None:
    """Print a deviations file that covers the remaining failures of a run, and little else."""
    from regulp.harness.run.recovery import load_run
    from regulp.reports.drafting import draft_deviations

    record = load_run(run)
    if not any(claim.tally.extents for claim in record.claims):
        print(
            f"regulp: {run} has no failure that an entry could cover, so the draft has no entry",
            file=sys.stderr,
        )
    print(draft_deviations(record), end="")
    if record.exit_status == 2:
        raise InputError("this run did not finish, so the draft misses what it never judged", run)


def schema(
    kind: Annotated[FileKind, Argument(metavar="spec|deviations|results", case_sensitive=False)],
) -> None:
    """Print the JSON Schema of one of regulp's files."""
    from regulp.harness.cli.schemas import schema_text

    print(schema_text(kind), end="")
