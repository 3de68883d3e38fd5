"""Helps a target to report the steps of its set-up to `regulp doctor`."""

from collections.abc import Callable

from regulp.targets.protocol import Check, SetupError, TargetError


def attempt(step: str, action: Callable[[], object]) -> Check:
    """Run one step, and return what it found or what it says to fix."""
    try:
        return Check(step, True, str(action()))
    except (SetupError, TargetError, OSError) as error:
        return Check(step, False, str(error))
