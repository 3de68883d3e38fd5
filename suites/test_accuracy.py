"""Ordinary operands with an ordinary or overflowing result."""

import pytest

from regulp.harness.plugin.suite_runner import Run
from regulp.results.record import Suite


@pytest.mark.suite(Suite.ACCURACY)
def test_accuracy(run: Run) -> None:
    """A result has the right sign and lies within the claim's bound of the correctly rounded one.

    0 ulp is bit-exact. At overflow, infinity stands for every value past the largest, or the largest does
    where the claim saturates.
    """
    outcome = run()
    assert not outcome.failures(Suite.ACCURACY), outcome.describe(Suite.ACCURACY)
