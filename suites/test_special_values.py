"""Cases with a zero, an infinity or a NaN as an operand or as the exact result."""

import pytest

from regulp.harness.plugin.suite_runner import Run
from regulp.results.record import Suite


@pytest.mark.suite(Suite.SPECIAL_VALUES)
def test_special_values(run: Run) -> None:
    """What such an operand dictates is exact whatever the bound, down to the sign of a zero.

    So are Exp(0) and a logarithm of 1. All NaNs are one class.
    """
    outcome = run()
    assert not outcome.failures(Suite.SPECIAL_VALUES), outcome.describe(Suite.SPECIAL_VALUES)
