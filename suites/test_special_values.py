"""Zeros, infinities and NaN, which must be exact whatever the bound."""

import pytest

from regulp.results.evidence import Rule, Suite
from regulp.results.measurements import Measured
from regulp.suites.conditions import gives_floats, takes_floats

pytestmark = pytest.mark.suite(Suite.SPECIAL_VALUES)


@pytest.mark.claims(where=takes_floats)
def test_special_values(measured: Measured) -> None:
    """NaN is exact, as are Exp(0) = 1, a logarithm of 1, and what a zero or infinite operand dictates."""
    assert measured.failures[Rule.SPECIAL_VALUE] == 0


@pytest.mark.claims(where=gives_floats)
def test_sign_of_zero(measured: Measured) -> None:
    """The two zeros are no steps apart, but a zero of the wrong sign never passes."""
    assert measured.failures[Rule.SIGN_OF_ZERO] == 0
