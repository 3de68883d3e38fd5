"""`regulp list` and `regulp explain`."""

import json
from dataclasses import replace
from typing import Annotated

import typer
from typer import Argument, Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import Claim, InputError, load_spec


@takes("select", "spec")
def list_claims(
    settings: Settings,
    as_json: Annotated[bool, Option("--json", help="An array with an object for each claim.")] = False,
) -> None:
    """List the claims, each with its promise and where that is written."""
    claims = load_spec(settings.spec).select(settings.select)
    if as_json:
        print(json.dumps(list(map(_described, claims)), indent=1))
        return
    from regulp.results.phrases import one_line, printable

    width = max(len(claim.id) for claim in claims)
    for claim in claims:
        custom = " (custom)" if claim.custom else ""
        print(f"{claim.id:{width}}  {claim.promise}{custom}  [{printable(one_line(claim.origin))}]")


@takes("target", "options", "spec", "call_timeout")
def explain(
    settings: Settings,
    name: Annotated[str, Argument(metavar="ID", help="A claim.")],
    operands: Annotated[
        list[str],
        Argument(metavar="OPERAND...", help="Bit patterns in hex, or values such as 1.5 or -0x1p-3."),
    ],
    reading: Annotated[
        str | None, Option("--reading", metavar="NAME", help="Judge by this reading alone.")
    ] = None,
    got: Annotated[
        str | None, Option("--got", metavar="BITS[,BITS]", help="Judge this result, and run no target.")
    ] = None,
) -> None:
    """Show one input's exact value and accepted results, and run it in every lane of the target."""
    claim = load_spec(settings.spec).claim(name)
    if reading is not None:
        readings = {"+".join(each): each for each in claim.readings if each}
        if reading.lower() not in readings:
            raise InputError(f"{claim.id} has no reading {reading!r}; it has {', '.join(readings) or 'none'}")
        claim = replace(claim, readings=(readings[reading.lower()],))

    from regulp.harness.cli.explaining import expectation
    from regulp.harness.cli.operands import parse_operands
    from regulp.harness.cli.trial import GivenResult, trial
    from regulp.harness.run.calls import Caller
    from regulp.harness.run.secrets import HIDDEN
    from regulp.results.phrases import printable
    from regulp.targets import UnsupportedError

    case, conversions = parse_operands(claim, operands)
    caller = Caller.of(settings) if got is None else Caller(GivenResult(claim, got))
    print("\n".join([*conversions, *expectation(claim, case)]), flush=True)
    try:
        lines, passed = trial(claim, case, caller)
    except UnsupportedError as error:
        lines, passed = [f"  UNSUPPORTED: {error}"], False
    if passed and any(f"{HIDDEN}-" in value for value in settings.options.values()):
        raise InputError(
            f"this is not the target that the report ran: put each secret in place of {HIDDEN}-..."
        )
    print(printable("\n".join([f"On {settings.target}:" if got is None else "As given:", *lines])))
    raise typer.Exit(0 if passed else 1)


def _described(claim: Claim) -> dict[str, object]:
    plain = (
        "id",
        "interface",
        "dtype",
        "variant",
        "promise",
        "ulp",
        "real_ulp",
        "flushes",
        "saturating",
        "masked",
    )
    described = {name: getattr(claim, name) for name in (*plain, "cases_per_register", "custom")}
    fields = {
        side: [{"name": field.name, "format": field.format.name, "width": field.width} for field in fields]
        for side, fields in (("operands", claim.operands), ("results", claim.results))
    }
    readings = ["+".join(reading) for reading in claim.readings if reading]
    return described | fields | {"readings": readings, "source": claim.origin}
