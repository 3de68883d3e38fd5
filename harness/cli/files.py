"""`regulp export` and `regulp check`: for targets that read and write files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import InputError, load_spec
from regulp.stimuli.profiles import Profile


@takes("select", "out", "profile", "seed", "spec", required="out")
def export(settings: Settings) -> None:
    """Write each claim's inputs to DIR/<id>.in.hex, for a target that runs elsewhere."""
    claims = load_spec(settings.spec).select(settings.select)
    out, profile = settings.out, settings.profile or Profile.STANDARD

    from regulp.harness.vectors.exporting import make_room, write_export

    if aside := make_room(out, claims, profile):
        print(f"Moved the earlier results, with their export, to {aside}")
    manifest = write_export(out, claims, settings.select, profile, settings.seed)
    cases = sum(entry.cases for entry in manifest.claims)
    print(f"Wrote {cases:,} cases of {len(claims):,} claim{'s' * (len(claims) > 1)} to {out}")
    print(
        "Put each claim's results beside its inputs as <id>.out.hex, then run `regulp check` on the folder."
    )


@takes("out", "deviations", "spec", "allow_unsupported")
def check(
    settings: Settings,
    sources: Annotated[
        list[Path],
        Argument(
            metavar="DIR|FILE...",
            readable=False,
            help="An export with its result files. With --claim: a hex file (- for standard input), "
            "or a .bin or .npy file for each operand and result.",
        ),
    ],
    claim: Annotated[
        str | None,
        Option("--claim", metavar="ID", help="Judge FILE, of operands and results, by this claim."),
    ] = None,
) -> None:
    """Judge the results that came back for an export, or any file of operands and results."""
    from regulp.harness.run.deviations_file import load_deviations
    from regulp.harness.run.folder import claimed
    from regulp.harness.vectors.checking import export_check, file_check
    from regulp.reports.terminal import print_summary
    from regulp.reports.writing import begin_reports, write_reports

    out = settings.out
    with claimed(out):
        table = load_spec(settings.spec)
        known = load_deviations(settings.deviations, table)
        allowed = table.ids_matching(settings.allow_unsupported)
        source = sources[0]
        if claim is not None:
            planned = file_check(table.claim(claim), sources, table, known)
        elif len(sources) > 1:
            raise InputError("several files need --claim ID; exports are checked one at a time")
        elif source.is_dir():
            planned = export_check(source, table, known, allowed)
        else:
            is_file = source.exists() or str(source) == "-"
            raise InputError("a vector file needs --claim ID" if is_file else "no such folder", source)
        begin_reports(planned.record, out)
        record = write_reports(planned.completed(settings.spec), out)
    print_summary(record, out)
    raise Exit(record.exit_status)
