"""`regulp run` and `regulp selftest`."""

from collections import Counter
from typing import Annotated

import typer
from typer import Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import OPTIONS, Settings
from regulp.spec import InputError, load_spec
from regulp.stimuli.profiles import Profile

_WORKERS = "Worker processes; 0 runs in this one. The default suits the target and the amount of work."
_REMOTE = "A pytest-xdist worker in place of -n, such as ssh=HOST or socket=HOST:PORT. May be repeated."
_SMOKE_SHARE = 0.95


@takes(*OPTIONS)
def run(
    settings: Settings,
    workers: Annotated[str | None, Option("-n", "--workers", metavar="N", help=_WORKERS)] = None,
    remote: Annotated[list[str] | None, Option("--tx", metavar="SPEC", help=_REMOTE)] = None,
    verbose: Annotated[bool, Option("-v", "--verbose", help="Print a line as each claim ends.")] = False,
) -> None:
    """Run the suites on a target, and write the reports."""
    from regulp.harness.plugin.launch import run_suites
    from regulp.harness.run.folder import claimed
    from regulp.reports.terminal import print_summary

    with claimed(settings.out, for_run=True):
        if workers is not None and not (workers == "auto" or workers.isdecimal()):
            raise InputError(f"-n takes a number or auto, not {workers!r}")
        record = run_suites(settings, workers, remote or [], verbose=verbose)
    print_summary(record, settings.out)
    raise typer.Exit(record.exit_status)


@takes("select", "profile", "seed")
def selftest(
    settings: Settings,
    fault: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this model. May be repeated.")
    ] = None,
) -> None:
    """Run each fault model against each claim that it can affect, and print how many are caught."""
    from regulp.harness.run.selftest import trials
    from regulp.targets.faults import CATALOGUE, model_named

    models = list(dict.fromkeys(map(model_named, fault or CATALOGUE)))
    profile = settings.profile or Profile.STANDARD
    results = list(trials(models, load_spec().select(settings.select), profile, settings.seed))
    if not results:
        raise InputError("none of these fault models affects any of these claims")
    tried, caught = Counter(t.model for t in results), Counter(t.model for t in results if t.caught)
    for model in models:
        if tried[model.name]:
            print(f"{caught[model.name]:4} of {tried[model.name]:<4} {model.name}: {model.phrase}")
    for trial in results:
        if not trial.caught:
            print(f"ESCAPED {trial.model} on {trial.claim}")
    share = caught.total() / len(results)
    percent = int(share * 10_000) / 100
    print(
        f"{profile}: caught {caught.total():,} of {len(results):,} ({percent:g}%), {len(tried)} fault models"
    )
    raise typer.Exit(int(share < (_SMOKE_SHARE if profile is Profile.SMOKE else 1)))
