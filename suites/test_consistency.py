"""A chip is not a pure function: its results must not depend on the place, the order or the moment."""

import pytest

from regulp.results.evidence import Rule
from regulp.results.measurements import Measured
from regulp.results.record import Soak

# These tests ask for no cases of their own.
pytestmark = pytest.mark.suite()


@pytest.mark.devices
def test_same_input_same_bits(measured: Measured) -> None:
    """Every lane, core and device gives the same bits for one input and route, even within the bound."""
    assert measured.failures[Rule.INCONSISTENT] == 0


@pytest.mark.devices
def test_no_stray_lanes(measured: Measured) -> None:
    """The lanes beside a reduction's or a narrowing Cast's results are zero, or unchanged under MERGING."""
    assert measured.failures[Rule.STRAY_LANE] == 0


def test_soak(soak: Soak) -> None:
    """With --soak, nothing fails while the survey is repeated with fresh inputs."""
    assert soak.failed == 0


def test_order(spoiled: dict[str, str]) -> None:
    """No claim fails because another has run before it."""
    assert not spoiled, ", ".join(f"{claim} fails after {cause}" for claim, cause in spoiled.items())
