"""`regulp doctor`: tries a target's set-up step by step."""

import textwrap
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import typer

from regulp.formats import FLOAT
from regulp.harness.cli.options import takes
from regulp.harness.run.calls import Caller
from regulp.harness.run.settings import Settings
from regulp.results.phrases import printable
from regulp.spec import Claim, load_spec
from regulp.targets import Check, TargetError, UnsupportedError
from regulp.targets.doctor import attempt

_TRIAL_CLAIM = "Add.float.hw"


@takes("target", "options", "call_timeout")
def doctor(settings: Settings) -> None:
    """Check each step of a target's set-up, and say what to fix."""
    healthy = True
    with closing(Caller.of(settings)) as caller:
        for check in _checks(caller):
            healthy &= check.ok
            detail = (
                f"\n{textwrap.indent(check.detail, ' ' * 6)}" if "\n" in check.detail else f" {check.detail}"
            )
            print(printable(f"{'ok' if check.ok else 'FAIL':<6}{check.step}:{detail}"), flush=True)
    print(f"Target {settings.target} is {'ready' if healthy else 'not ready'}.")
    raise typer.Exit(0 if healthy else 2)


def _checks(caller: Caller) -> Iterator[Check]:
    """Yield the target's own checks and then, if they hold, those of a start and of one addition."""
    healthy = True
    for check in caller.checks():
        healthy &= check.ok
        yield check
    if healthy:
        claim = load_spec().claim(_TRIAL_CLAIM)
        yield (started := attempt("start", lambda: _start(caller, claim)))
        if started.ok:
            yield attempt(claim.id, lambda: _add(caller, claim))


def _start(caller: Caller, claim: Claim) -> str:
    caller.start([claim], 0)
    return "\n".join(f"{name}: {value}" for name, value in caller.identity().items()) or "started"


def _add(caller: Caller, claim: Claim) -> str:
    lanes = np.arange(claim.cases_per_register)
    try:
        results = caller.run(claim, [FLOAT.encode(lanes), FLOAT.encode(np.ones_like(lanes))])
    except UnsupportedError as reason:
        return f"answered that it is unsupported: {reason}"
    if not np.array_equal(results, [FLOAT.encode(lanes + 1)]):
        raise TargetError("lane + 1 came back wrong; check the order and size of operands and results")
    return f"{len(lanes)} sums came back right"
