"""A function is one record: with a YAML entry and the emulator's line, it is judged like any other."""

import math
from dataclasses import replace

import mpmath
import numpy as np
import pytest
from judging_tools import claim, coded, new_judgement, passes, user_spec, verdict_of

from regulp.formats import FLOAT, HALF
from regulp.judge.deviations import Deviations
from regulp.judge.judgement import Judgement
from regulp.oracles import exact, fast, scalar
from regulp.oracles.functions import FUNCTIONS
from regulp.oracles.records import FastForm, Function
from regulp.spec import Operation
from regulp.spec.batches import Batch
from regulp.spec.terms import INTERFACES, read_interfaces
from regulp.stimuli.catalog import RECIPES
from regulp.stimuli.profiles import Profile
from regulp.stimuli.sampling import planned_cases
from regulp.stimuli.sweeps import sweep
from regulp.targets.emulator import Emulator
from regulp.targets.emulator import exact as emulated

SINE = Function(mpmath.sin, exact_values=((0.0, 0.0), (-0.0, -0.0)), landmarks=(math.pi / 2,))
QUICK_SINE = replace(SINE, fast=FastForm(np.sin, 2.0**-48), monotonic=((-1.57, 1.57),))
HALF_PI = int(np.float32(math.pi / 2).view(np.uint32))


@pytest.fixture
def add_sine(tmp_path, monkeypatch):
    def add(record, dtype="float", **bound):
        (tmp_path / "interfaces.yaml").write_text("Sine: {operation: sine, operands: [src]}")
        monkeypatch.setitem(INTERFACES, "Sine", read_interfaces(tmp_path / "interfaces.yaml")["Sine"])
        monkeypatch.setitem(FUNCTIONS, Operation.SINE, record)
        monkeypatch.setitem(emulated._IN_FLOAT64, Operation.SINE, np.sin)
        entry = {"interface": "Sine", "dtypes": dtype, "variant": "hw", **(bound or {"ulp": 1})}
        return user_spec(tmp_path, entry).claim(f"Sine.{dtype}.hw")

    return add


class TwoStepsOff(Emulator):
    def run(self, claim, operands):
        return [super().run(claim, operands)[0] ^ (operands[0] == HALF_PI + 3) * np.uint32(2)]


@pytest.mark.parametrize("record", [SINE, QUICK_SINE], ids=["mpmath", "fast"])
@pytest.mark.parametrize("bound", [{"ulp": 1}, {"real_ulp": 0.75}], ids=str)
def test_a_new_function_passes_on_the_emulator_and_fails_beside_its_landmark(add_sine, record, bound):
    one = add_sine(record, **bound)
    right, wrong = verdict_of(one, Emulator()), verdict_of(one, TwoStepsOff())
    assert (right.verdict, wrong.verdict) == ("PASS", "FAIL")
    assert 0.49 < right.max_error <= 0.5


def test_a_fast_form_changes_no_answer(add_sine):
    operands = planned_cases(add_sine(SINE, "half"), Profile.SMOKE, 1)
    slow, quick = (fast.answer(add_sine(record, "half"), operands, ()) for record in (SINE, QUICK_SINE))
    assert (slow.escalated, quick.escalated) == (len(operands[0]), 0)
    np.testing.assert_equal(slow.fields[0].want + 0.0, quick.fields[0].want + 0.0)
    assert (slow.fields[0].strict == quick.fields[0].strict).all()


@pytest.mark.parametrize("record", [SINE, QUICK_SINE], ids=["mpmath", "fast"])
def test_a_target_stuck_for_one_batch_around_a_maximum_fails_a_sweep(add_sine, record):
    """Its one output is right at both ends of the batch, and too low between them."""
    one, first = add_sine(record), (HALF_PI - 5120) // 64 * 64
    (batch,) = sweep(one, first, first + 10240, 1 << 22)
    (right,) = Emulator().run(one, batch.operands)
    assert batch.consecutive
    assert right[0] == right[-1]
    judgement = Judgement(one, Deviations([], {}), 1, observe=False)
    judgement.add(batch, [np.full_like(right, right[0])])
    assert judgement.evidence(1).tallies[""].failed == (right > right[0] + 1).sum() > 0


@pytest.mark.parametrize("record", [SINE, QUICK_SINE], ids=["mpmath", "fast"])
def test_listed_values_are_exact_whatever_the_bound(add_sine, record):
    one = add_sine(record, "half", ulp=3)
    assert passes(one, [0x8000], [0x8000])
    assert not passes(one, [0x8000], [0x8001])
    assert passes(one, [0x8001], [0x8003])
    assert passes(one, coded(HALF, math.inf), [0x7E00])


def test_a_function_that_is_given_at_run_time(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, Operation("cube"), Function(lambda x: x * x * x))
    one = claim("Exp.float.sw-1ulp", operation=Operation.CUBE, ulp=0)
    judgement = new_judgement(one)
    judgement.add(Batch((FLOAT.encode([3, -0.0, 2]),), 0), [FLOAT.encode([27, -0.0, 9])], in_registers=False)
    assert judgement.evidence(0).tallies[""].failed == 1
    (cube,) = scalar.answer(one, [[0x3F800001]], ())
    assert exact.as_fraction(cube.exact) == exact.as_fraction(1 + 2.0**-23) ** 3


def test_a_value_is_real_and_within_the_range_of_float64():
    assert math.isnan(Function(mpmath.asin)(2.0))
    assert Function(mpmath.exp)(1e30) == exact.RANGE_LIMIT == -1 / Function(lambda x: -mpmath.exp(x))(-1e30)


def test_every_floating_interface_has_a_record_that_names_known_families():
    without_one = {"duplicate", "reduce_max", "reduce_min", *INTERFACES["Compare"].operations}
    floating = [interface for interface in INTERFACES.values() if "floats" in interface.types]
    assert {name for one in floating for name in one.operations.values()} - without_one <= set(FUNCTIONS)
    assert {function.families for function in FUNCTIONS.values()} <= set(RECIPES)


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.third_derivative])
def test_a_stated_third_derivative_is_a_bound(name):
    function, rng, finite = FUNCTIONS[name], np.random.default_rng(6), 0
    for start in (rng.choice([-1, 1], 60) * 2 ** rng.uniform(-20, 6, 60)).tolist():
        low, high = sorted((start, start * 1.01))
        if math.isnan(function(low)) or (bound := function.third_derivative(low, high)) == math.inf:
            continue
        finite += 1
        with mpmath.workprec(exact.FUNCTION_BITS):
            for x in map(mpmath.mpf, np.linspace(low, high, 5)):
                assert abs(mpmath.diff(function.definition, x, 3)) <= bound * (1 + 1e-12) + 1e-60, (name, x)
    assert finite > 10
