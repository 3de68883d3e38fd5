"""`regulp measure`: writes a spec of one claim for the user's own function, and runs the suites on it."""

import hashlib
from pathlib import Path
from typing import Annotated

import yaml
from typer import Argument, Exit, Option

from regulp.harness.cli.options import takes
from regulp.harness.run.settings import Settings
from regulp.spec import InputError
from regulp.spec.yamlfile import UserFile
from regulp.stimuli.profiles import Profile

_SWEPT_DOMAIN = 1 << 24
"""A domain of up to this many values is swept, as few of the standard profile's inputs would lie in it."""


@takes("target", "options", "profile", "seed", "out", "resume", "call_timeout", required="target")
def measure(
    settings: Settings,
    function: Annotated[str, Argument(metavar="FUNCTION", help="What it computes, such as tanh or gelu.")],
    dtype: Annotated[str, Argument(metavar="DTYPE", help="half, bfloat16 or float.")],
    ulp: Annotated[str | None, Option(metavar="N", help="Check a bound of N steps.")] = None,
    real_ulp: Annotated[str | None, Option(metavar="X", help="Check a bound on the real error.")] = None,
    flush: Annotated[bool, Option("--flush", help="Subnormal inputs and results count as zeros.")] = False,
    domain: Annotated[
        str | None, Option(metavar="LOW:HIGH", help="Judge only these values of the first operand.")
    ] = None,
    kernel: Annotated[
        str | None, Option(metavar="FILE:FUNCTION", help="Your Ascend C, for ascend or simulator.")
    ] = None,
) -> None:
    """Measure the error of your own function: MODULE:NAME on arrays of values, a kernel, or any target."""
    from regulp.harness.cli.operands import parse_domain
    from regulp.harness.plugin.launch import run_suites
    from regulp.harness.run.folder import claimed
    from regulp.reports.terminal import print_summary
    from regulp.spec.functions import entry_claim, format_named, function_entry

    with claimed(settings.out, for_run=True):
        element = format_named(dtype)
        entry = function_entry(function, element, ulp=ulp, real_ulp=real_ulp, flush=flush)
        if kernel is not None:
            if not kernel.strip():
                raise InputError("--kernel is empty, as an unset variable leaves it; write FILE:FUNCTION")
            entry["kernel"] = str(Path(kernel).expanduser().absolute())
        if domain is not None:
            entry["note"] = f"Measured from {domain.replace(':', ' to ')}."
            settings = settings._replace(ranges=parse_domain(domain, element))
        claim, target = entry_claim(entry), settings.target
        is_python = target.count(":") == 1 and not target.lower().startswith("fault:")
        size = sum(each.last - each.first + 1 for each in settings.ranges)
        if (is_python or target == "ascend") and len(claim.operands) == 1 and 0 < size <= _SWEPT_DOMAIN:
            settings = settings._replace(profile=settings.profile or Profile.EXHAUSTIVE)
        spec = _saved({"format_version": 1, "claims": [entry]}, settings.out)
        settings = settings._replace(select=[claim.id], spec=spec, target="values:" * is_python + target)
        record = run_suites(settings, None)
    print_summary(record, settings.out)
    raise Exit(record.exit_status)


def _saved(spec: object, folder: Path) -> UserFile:
    """Write the spec that the report's `regulp explain` lines need, under a name that its text decides."""
    text = yaml.safe_dump(spec, allow_unicode=True, sort_keys=False).encode()
    path = folder / f"measured-{hashlib.sha256(text).hexdigest()[:8]}.yaml"
    if not path.exists():
        path.write_bytes(text)
    elif path.read_bytes() != text:
        raise InputError("was changed after regulp wrote it; move it away, or choose another --out", path)
    return UserFile(path)
