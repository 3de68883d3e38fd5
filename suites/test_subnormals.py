"""Cases with a subnormal operand, or a result below the smallest normal value."""

import pytest

from regulp.harness.plugin.suite_runner import Run
from regulp.results.record import Suite


@pytest.mark.suite(Suite.SUBNORMALS)
def test_subnormals(run: Run) -> None:
    """Where subnormals are supported, the bound holds on them too.

    Where they are not, a subnormal operand acts as a signed zero and a subnormal result is zero, so a
    target that keeps them fails as well.
    """
    outcome = run()
    assert not outcome.failures(Suite.SUBNORMALS), outcome.describe(Suite.SUBNORMALS)
