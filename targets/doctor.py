"""Tries a target's set-up step by step, for `regulp doctor`."""

from collections.abc import Callable, Iterator

import numpy as np

from regulp.formats import FLOAT
from regulp.spec import Claim, load_spec
from regulp.targets.protocol import Check, SetupError, Target, TargetError, UnsupportedError

_TRIAL_CLAIM = "Add.float.hw"


def attempt(step: str, action: Callable[[], object]) -> Check:
    """What `action` found, or what it says to mend."""
    try:
        return Check(step, True, str(action()))
    except (SetupError, TargetError, OSError) as error:
        return Check(step, False, str(error))


def diagnose(target: Target) -> Iterator[Check]:
    """The target's own checks and then, if they hold, a start and one sum."""
    healthy = True
    try:
        for check in target.checks():
            healthy &= check.ok
            yield check
        if healthy:
            claim = load_spec().claim(_TRIAL_CLAIM)
            yield (started := attempt("start", lambda: _start(target, claim)))
            if started.ok:
                yield attempt(claim.id, lambda: _add(target, claim))
    finally:
        target.close()


def _start(target: Target, claim: Claim) -> str:
    target.start([claim], 0)
    return "\n".join(f"{name}: {value}" for name, value in target.identity().items()) or "started"


def _add(target: Target, claim: Claim) -> str:
    lanes = np.arange(claim.cases_per_register)
    try:
        results = target.run(claim, [FLOAT.encode(lanes), FLOAT.encode(np.ones_like(lanes))])
    except UnsupportedError as reason:
        return f"answered that it is unsupported: {reason}"
    if not np.array_equal(results, [FLOAT.encode(lanes + 1)]):
        raise TargetError("lane + 1 came back wrong; check the order and size of operands and results")
    return f"{len(lanes)} sums came back right"
