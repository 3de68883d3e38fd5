import re
from pathlib import Path

import pytest
from target_cases import in_every_lane

from regulp.targets.emulator import Emulator
from regulp.targets.faults import CATALOGUE, FaultTarget

PAGE = (Path(__file__).parents[3] / "docs" / "faults.md").read_text(encoding="utf-8")


def quoted_by_row(header):
    rows = PAGE.partition(header)[2].partition("\n\n")[0].splitlines()[2:]
    assert rows
    return [re.findall("`(.+?)`", row) for row in rows]


def test_the_models_named_exist():
    assert {name for row in quoted_by_row("| Kind |") for name in row} <= set(CATALOGUE)


@pytest.mark.parametrize(("model", "name", "operands", "wrong", "right"), quoted_by_row("| Model |"))
def test_the_vendors_routines_give_the_values_shown(model, name, operands, wrong, right):
    assert in_every_lane(FaultTarget(model), name, operands) == wrong
    assert in_every_lane(FaultTarget("vendor"), name, operands) == wrong
    assert in_every_lane(Emulator(), name, operands, ulp=0) == right


@pytest.mark.parametrize(("model", "name", "operands", "wrong", "right"), quoted_by_row("| Reported fault |"))
def test_the_reported_faults_give_the_values_shown(model, name, operands, wrong, right):
    assert in_every_lane(FaultTarget(model), name, operands) == wrong
    assert in_every_lane(Emulator(), name, operands, ulp=0) == right
