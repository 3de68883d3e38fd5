"""`regulp run` and `regulp selftest`."""

from collections import Counter
from typing import Annotated

import typer
from typer import Option

from regulp.harness.cli import options
from regulp.harness.run.settings import (
    DEFAULT_OUT,
    DEFAULT_TARGET,
    DEFAULT_TIMEOUT,
    HELP,
    Shard,
    parse_target_options,
)
from regulp.spec import InputError, load_spec
from regulp.spec.batches import InputRange
from regulp.stimuli.profiles import DEFAULT_SEED, Profile

_WORKERS = "Worker processes; 0 runs in this one. The default suits the target and the amount of work."
_REMOTE = "A pytest-xdist worker in place of -n, such as ssh=HOST or socket=HOST:PORT. May be repeated."
_SMOKE_SHARE = 0.95


def run(
    select: options.Select = None,
    target: options.TargetName = DEFAULT_TARGET,
    option: options.TargetOptions = None,
    profile: options.ProfileName = None,
    out: options.Out = DEFAULT_OUT,
    workers: Annotated[str | None, Option("-n", "--workers", metavar="N", help=_WORKERS)] = None,
    remote: Annotated[list[str] | None, Option("--tx", metavar="SPEC", help=_REMOTE)] = None,
    shard: Annotated[str | None, Option(metavar="I/N", help=HELP["shard"])] = None,
    resume: Annotated[bool, Option("--resume", help=HELP["resume"])] = False,
    seed: options.Seed = DEFAULT_SEED,
    deviations: options.DeviationsPath = None,
    spec: options.SpecPath = None,
    allow_unsupported: options.AllowUnsupported = None,
    input_range: Annotated[str | None, Option("--range", metavar="FIRST:LAST", help=HELP["range"])] = None,
    first_failure: Annotated[bool, Option("--first-failure", help=HELP["first-failure"])] = False,
    call_timeout: Annotated[float, Option(metavar="SECONDS", help=HELP["call-timeout"])] = DEFAULT_TIMEOUT,
) -> None:
    """Run the suites on a target, and write the reports."""
    from regulp.harness.plugin.launch import run_suites
    from regulp.harness.run.folder import claimed
    from regulp.harness.run.settings import Settings
    from regulp.reports.terminal import print_summary

    with claimed(out):
        if workers is not None and not (workers == "auto" or workers.isdecimal()):
            raise InputError(f"-n takes a number or auto, not {workers!r}")
        settings = Settings(
            select=select or [],
            target=target,
            options=parse_target_options(option),
            profile=profile,
            seed=seed,
            out=out,
            spec=spec,
            deviations=deviations,
            allow_unsupported=allow_unsupported or [],
            shard=None if shard is None else Shard.parse(shard),
            range=None if input_range is None else InputRange.parse(input_range),
            resume=resume,
            first_failure=first_failure,
            call_timeout=call_timeout,
        )
        record = run_suites(settings, workers, remote or [])
    print_summary(record, out)
    raise typer.Exit(record.exit_status)


def selftest(
    select: options.Select = None,
    profile: options.ProfileName = None,
    fault: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this model. May be repeated.")
    ] = None,
    seed: options.Seed = DEFAULT_SEED,
) -> None:
    """Run each fault model against each claim that it can affect, and print the share caught."""
    from regulp.harness.run.selftest import trials
    from regulp.targets.faults import CATALOGUE, model_named

    models = list(dict.fromkeys(map(model_named, fault or CATALOGUE)))
    profile = profile or Profile.STANDARD
    results = list(trials(models, load_spec().select(select or []), profile, seed))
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
