"""The bound, and what happens beyond the format's range and in inactive lanes."""

import pytest

from regulp.results.evidence import Rule, Suite
from regulp.results.measurements import Measured
from regulp.spec import Claim
from regulp.suites.conditions import gives_floats

pytestmark = pytest.mark.suite(Suite.ACCURACY)


@pytest.mark.claims(where=lambda claim: claim.real_ulp is None)
def test_accuracy(claim: Claim, measured: Measured) -> None:
    """A result is at most 0 or 1 steps from the correctly rounded one, as the table says. 0 is bit-exact."""
    assert measured.max_steps <= claim.ulp
    assert measured.failures[Rule.BOUND] == 0


@pytest.mark.claims(where=lambda claim: claim.real_ulp is not None)
def test_real_error(claim: Claim, measured: Measured) -> None:
    """A spec file may bound the distance from the exact value instead."""
    assert measured.max_error <= (claim.real_ulp or 0)
    assert measured.failures[Rule.BOUND] == 0


@pytest.mark.claims(where=lambda claim: gives_floats(claim) and not claim.saturating)
def test_overflow(measured: Measured) -> None:
    """Past the largest value, steps are counted as if the format went on, and infinity stands for it all."""
    assert measured.failures[Rule.OVERFLOW] == 0


@pytest.mark.claims(where=lambda claim: claim.saturating)
def test_saturation(measured: Measured) -> None:
    """A result out of range becomes the nearest one in range, and NaN becomes zero unless it is kept."""
    assert measured.failures[Rule.SATURATION] == 0


@pytest.mark.claims(where=lambda claim: claim.masked)
def test_inactive_lanes(measured: Measured) -> None:
    """An inactive lane's result is zero bits, and its operand never reaches a reduction."""
    assert measured.failures[Rule.INACTIVE_LANE] == 0
