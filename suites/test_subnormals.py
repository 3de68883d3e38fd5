"""The table's "Support denormalized numbers" and "Not support"."""

import pytest

from regulp.results.evidence import Rule, Suite
from regulp.results.measurements import Measured
from regulp.suites.conditions import gives_floats, takes_floats

pytestmark = pytest.mark.suite(Suite.SUBNORMALS)


@pytest.mark.claims(where=lambda claim: takes_floats(claim) and not claim.flushes)
def test_subnormal_inputs_are_kept(measured: Measured) -> None:
    """The bound holds where an operand is subnormal."""
    assert measured.failures[Rule.SUBNORMAL_INPUT] == 0


@pytest.mark.claims(where=lambda claim: takes_floats(claim) and gives_floats(claim) and not claim.flushes)
def test_subnormal_results_are_kept(measured: Measured) -> None:
    """The bound holds where the result is below the smallest normal value."""
    assert measured.failures[Rule.SUBNORMAL_RESULT] == 0


@pytest.mark.claims(where=lambda claim: takes_floats(claim) and claim.flushes)
def test_subnormal_inputs_are_flushed(measured: Measured) -> None:
    """A subnormal operand acts as a zero of its sign, so a target that uses its value fails."""
    assert measured.failures[Rule.SUBNORMAL_INPUT] == 0


@pytest.mark.claims(where=lambda claim: takes_floats(claim) and gives_floats(claim) and claim.flushes)
def test_subnormal_results_are_flushed(measured: Measured) -> None:
    """No result is subnormal. Zero passes where any value within the bound is subnormal."""
    assert measured.failures[Rule.SUBNORMAL_RESULT] == 0
