"""`regulp list` and `regulp explain`."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import Claim, load_spec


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


@takes("target", "options", "spec")
def explain(
    settings: Settings,
    name: Annotated[str, Argument(metavar="ID", help="A claim.")],
    operands: Annotated[
        list[str], Argument(metavar="OPERAND...", help="Bit patterns in hex, as in a vector file.")
    ],
) -> None:
    """Show one input's exact value and accepted results, and run it in every lane of the target."""
    claim = load_spec(settings.spec).claim(name)

    from regulp.harness.cli.explaining import expectation, parse_operands, trial
    from regulp.targets import UnsupportedError
    from regulp.targets.registry import create_target

    case = parse_operands(claim, operands)
    created = create_target(settings.target, settings.options)
    print("\n".join(expectation(claim, case)), flush=True)
    try:
        lines, passed = trial(claim, case, created)
    except UnsupportedError as error:
        lines, passed = [f"  UNSUPPORTED: {error}"], False
    print("\n".join([f"On {settings.target}:", *lines]))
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
