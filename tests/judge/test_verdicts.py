"""Every claim passes on the emulator, and fails for one result that is one step beyond its bound."""

import itertools
import random

import numpy as np
import pytest
from judging_tools import CLAIMS, case_at, claim, label, passes, verdict_of
from oracle_checks import accepted
from target_cases import planned

from regulp.formats import FloatFormat
from regulp.results.evidence import Verdict
from regulp.targets import Target
from regulp.targets.emulator import Emulator


class OneWrongResult(Target):
    def __init__(self, index, code):
        self.index, self.code = index, code

    def run(self, claim, operands):
        results = [codes.copy() for codes in Emulator().run(claim, operands)]
        # A slice, as the batch in which a failure is tried again may be shorter.
        results[0].reshape(len(operands[0]), -1)[self.index : self.index + 1, -1] = self.code
        return results


def neighbours(element, code):
    """The codes of the next values on either side."""
    if isinstance(element, FloatFormat) and element.name == "hifloat8":
        ordered, sign = element.ordered_codes.tolist(), code & 0x80
        place = ordered.index(code & 0x7F) if code & 0x7F in ordered else 0
        return [near | sign for near in ordered[max(place - 1, 1) : place + 2]]
    return [near for near in (code - 1, code + 1) if 0 <= near < 1 << element.bits]


def one_step_beyond(one, operands):
    """An input, and a result next to an accepted one that no reading accepts."""
    rng, last = random.Random(one.id), one.results[0].width - 1
    while True:
        index = rng.randrange(len(operands[0]))
        sets = [accepted(one, case_at(operands, index), reading) for reading in one.readings]
        allowed = {
            code for found in sets if found for codes in found[last] for code in (*codes[:8], codes[-1])
        }
        edges = [near for code in sorted(allowed) for near in neighbours(one.results[0].format, code)]
        if beyond := [code for code in edges if not any(code in codes for f in sets for codes in f[last])]:
            return index, rng.choice(beyond)


def test_there_is_a_test_for_every_claim():
    assert len(CLAIMS) == 528


@pytest.mark.parametrize("one", CLAIMS, ids=label)
def test_one_step_beyond_the_bound_fails(one):
    operands = planned(one)
    good = verdict_of(one, Emulator())
    assert (good.verdict, good.failed) == (Verdict.PASS, 0)
    assert good.checked + good.evidence.left_out == len(operands[0])
    assert good.max_steps <= one.ulp

    index, code = one_step_beyond(one, operands)
    bad = verdict_of(one, OneWrongResult(index, code))
    assert (bad.verdict, bad.failed, bad.exit_status) == (Verdict.FAIL, 1, 1)
    (failure,) = bad.tally.failures
    case = case_at(operands, index)
    named = [int(bits, 16) for shown in failure.operands[: len(case) - one.masked] for bits in shown.bits]
    assert named == list(itertools.chain(*case[: len(case) - one.masked]))
    assert int(failure.got[0].bits[-1], 16) == code
    assert (failure.position, failure.lane) == (index, index % one.cases_per_register * one.span)
    assert failure.reproducer.startswith(f"regulp explain {one.id} ")


@pytest.mark.parametrize(
    ("name", "operands", "right", "wrong"),
    [
        ("Cast.float-half.rint.nosat", [0x3DFFFC2D], [0x3000], 0x2C00),
        ("Cast.float-bfloat16.rint.nosat", [0x7FFF8C22], [0x7FC0, 0x7FFF, 0xFF81], 0x8000),
        ("Cast.float-fp8_e4m3fn.rint.sat", [0x44280000], [0x7E], 0x7F),
        ("Mul.bfloat16.hw", [0x43FE, 0x443B], [0x48BA], 0x48B9),
        ("MulAddDst.half.hw", [0x5D00, 0x5802, 0x0001], [0x7903], 0x7902),
        ("Div.float.sw-0ulp", [0x4545B542, 0x4545B542], [0x3F800000], 0x3F7FFFFF),
        ("Ln.float.sw-1ulp", [0x00000001], [0xC2CE8ED0], 0xFF800000),
        ("Neg.float.hw", [0x00000000], [0x80000000], 0x00000000),
    ],
)
def test_publicly_reported_faults(name, operands, right, wrong):
    assert all(passes(claim(name), operands, [code]) for code in right)
    assert not passes(claim(name), operands, [wrong])


class Constant(Target):
    def __init__(self, byte):
        self.byte = byte

    def run(self, claim, operands):
        shapes = [(field.shape(len(operands[0])), field.format) for field in claim.results]
        return [np.full(shape, self.byte % (1 << element.bits), element.storage) for shape, element in shapes]


@pytest.mark.parametrize(
    "name", ["Exp.half.hw", "Add.int8.hw.masked", "Reduce.float.max", "Compare.uint8.eq"]
)
@pytest.mark.parametrize("code", [0, -1])
def test_a_target_that_computes_nothing_fails(name, code):
    assert verdict_of(claim(name), Constant(code)).verdict is Verdict.FAIL
