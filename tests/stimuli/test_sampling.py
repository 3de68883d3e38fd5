"""What every claim's planned cases must be like, whatever the operation."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

from regulp.formats import FORMATS, FloatFormat
from regulp.spec import Operation, Role, load_spec
from regulp.spec.expansion import EntryError, expand
from regulp.spec.schema import Entry
from regulp.spec.terms import INTERFACES
from regulp.stimuli.budget import budget_cases
from regulp.stimuli.plan import Plan
from regulp.stimuli.profiles import DEFAULT_SEED, SMOKE_CASES, SMOKE_REGISTERS, Profile
from regulp.stimuli.sampling import planned_cases
from regulp.stimuli.shapes import Signature

SPEC = load_spec()
CLAIMS = list(SPEC.claims.values())


def one_of_each_kind(claims):
    return list({(Signature.of(claim), claim.masked): claim for claim in claims}.values())


def definable_claims():
    """Every interface on every dtype that a user's spec file may pair it with."""
    names = [*FORMATS, "complex32", "complex64"]
    pairs = [f"{source}-{destination}" for source, destination in product(FORMATS, repeat=2)]
    for name, interface in INTERFACES.items():
        settings = {"variant": "mine", "modes": [mode for mode in interface.operations if mode]}
        if name == "Cast":
            settings = {"saturation": "always"}
        for dtype in names + pairs * (name in ("Cast", "MulsCast", "ExpSub")):
            with suppress(EntryError):
                entry = Entry(interface=name, dtypes=dtype, ulp=0, page="mine", masked=True, **settings)
                yield from expand(entry, table=0)


def cases_of(claim, profile, seed=DEFAULT_SEED):
    with np.errstate(all="raise"):  # What an invalid conversion gives depends on the processor.
        return planned_cases(claim, profile, seed)


def by_register(claim, operand):
    return operand.reshape(len(operand) // claim.cases_per_register, claim.cases_per_register, -1)


def input_numbers(claim, operands):
    """One integer for each case of a small domain, without its mask."""
    numbers = np.zeros(len(operands[0]), np.int64)
    for field, operand in zip(claim.operands, operands, strict=True):
        if field.role is not Role.MASK:
            numbers = numbers << field.format.bits | operand
    return numbers


def check_layout(claim, profile, operands):
    cases = len(operands[0])
    assert cases > 0, claim.id
    assert cases % claim.cases_per_register == 0, claim.id
    if profile is Profile.SMOKE:
        assert cases <= min(SMOKE_CASES, SMOKE_REGISTERS * claim.cases_per_register), claim.id
    for field, operand in zip(claim.operands, operands, strict=True):
        assert (operand.shape, operand.dtype) == (field.shape(cases), field.format.storage), claim.id
        assert operand.flags.c_contiguous, claim.id
        assert int(operand.max()) >> field.format.bits == 0, claim.id
        if field.role is Role.SCALAR:
            registers = by_register(claim, operand)
            assert (registers == registers[:, :1]).all(), claim.id
        if field.role is Role.MASK:
            groups = operand.reshape(-1, claim.mask_group)
            assert (groups == groups[:, :1]).all(), claim.id
    if Plan(claim, profile).complete:
        assert len(np.unique(input_numbers(claim, operands))) == 1 << claim.input_bits, claim.id


@pytest.mark.parametrize("profile", [Profile.SMOKE, Profile.STANDARD])
def test_the_vendors_claims_get_whole_well_formed_registers(profile):
    lanes = 0
    for claim in CLAIMS:
        operands = cases_of(claim, profile)
        check_layout(claim, profile, operands)
        lanes += len(operands[0]) * claim.span
    assert lanes <= 80_000_000


@pytest.mark.parametrize("profile", [Profile.SMOKE, Profile.STANDARD])
def test_so_does_every_claim_that_a_user_can_add(profile):
    claims = one_of_each_kind(definable_claims())
    assert len(claims) > 500
    for claim in claims:
        check_layout(claim, profile, cases_of(claim, profile))


@pytest.mark.parametrize("seed", [0, -1, 2**70, *range(1, 6)])
def test_any_seed_gives_well_formed_registers(seed):
    for claim in one_of_each_kind(CLAIMS):
        check_layout(claim, Profile.SMOKE, cases_of(claim, Profile.SMOKE, seed))


def test_budget_parts_have_their_stated_size_and_fresh_cases():
    budgeted = [claim for claim in definable_claims() if claim.input_bits > 32 and not claim.masked]
    kinds = {(claim.interface, claim.operation, claim.is_complex): claim for claim in budgeted}
    for claim in kinds.values():
        first, second = (list(budget_cases(claim, DEFAULT_SEED, part, 5 << 20)) for part in (1, 2))
        assert sum(len(block[0]) for block in first) == (5 << 20) // claim.span, claim.id
        for block, other in [*zip(first, second, strict=True), (first[1], first[4])]:
            check_layout(claim, Profile.EXHAUSTIVE, block)
            assert (block[0] == other[0]).reshape(len(block[0]), -1).all(axis=1).mean() < 0.1, claim.id


def test_a_domain_of_65536_inputs_is_tried_exactly_once():
    for claim in one_of_each_kind(CLAIMS):
        if claim.input_bits == 16 and not claim.masked:
            numbers = input_numbers(claim, cases_of(claim, Profile.STANDARD))
            assert np.array_equal(np.sort(numbers), np.arange(1 << 16)), claim.id


def test_every_code_of_a_narrow_operand_visits_every_lane():
    for claim in one_of_each_kind(CLAIMS):
        if claim.source.bits <= 8 and not claim.masked:
            for field, operand in zip(claim.operands, cases_of(claim, Profile.STANDARD), strict=True):
                lanes = np.sort(operand.reshape(-1, claim.cases_per_register), axis=0)
                assert (lanes == np.arange(1 << field.format.bits)[:, None]).all(), claim.id


@pytest.mark.parametrize("profile", [Profile.SMOKE, Profile.STANDARD])
@pytest.mark.parametrize("name", ["Compare.int8.eq", "Compares.uint8.eq", "Compares.int8.eq.masked"])
def test_every_lane_of_a_comparison_sees_all_three_orders(name, profile):
    claim = SPEC.claim(name)
    a, b, *mask = (operand.reshape(-1, 256) for operand in cases_of(claim, profile))
    active = mask[0] == 1 if mask else True
    for order in (a < b, a == b, a > b):
        assert (order & active).any(axis=0).all()


def test_in_smoke_every_lane_sees_every_bit_both_ways():
    for claim in one_of_each_kind(CLAIMS):
        for field, operand in zip(claim.operands, cases_of(claim, Profile.SMOKE), strict=True):
            lanes = operand.reshape(len(operand) // claim.cases_per_register, -1)
            stuck = np.bitwise_and.reduce(lanes) | ~np.bitwise_or.reduce(lanes)
            stuck_bits = np.bitwise_count(stuck & (1 << field.format.bits) - 1)
            # A byte has only 16 registers, so chance leaves a few bits alone.
            assert stuck_bits.mean() < (0.05 if field.format.bits == 8 else 0.001), claim.id


def test_standard_starts_with_the_smoke_cases_unless_it_has_every_input():
    for claim in one_of_each_kind(CLAIMS):
        if not Plan(claim, Profile.STANDARD).complete:
            for few, many in zip(
                *(cases_of(claim, p) for p in (Profile.SMOKE, Profile.STANDARD)), strict=True
            ):
                assert np.array_equal(few, many[: len(few)]), claim.id


def test_exhaustive_starts_with_the_standard_cases():
    claim = SPEC.claim("Axpy.float.hw")
    assert np.array_equal(cases_of(claim, Profile.EXHAUSTIVE), cases_of(claim, Profile.STANDARD))


@pytest.mark.parametrize("profile", [Profile.SMOKE, Profile.STANDARD])
def test_masks_are_empty_full_single_tail_and_random(profile):
    for claim in one_of_each_kind(claim for claim in CLAIMS if claim.masked):
        mask = cases_of(claim, profile)[-1]
        masks = mask.reshape(len(mask) // claim.cases_per_register, -1)[:, :: claim.mask_group].astype(int)
        lanes, active, changes = masks.shape[1], masks.sum(axis=1), np.abs(np.diff(masks)).sum(axis=1)
        assert {0, 1, lanes} <= set(active.tolist()), claim.id
        assert ((changes == 1) & (masks[:, 0] == 1)).any(), claim.id
        assert (changes > lanes // 4).any(), claim.id
        partial = masks[(active > 0) & (active < lanes)]
        assert (partial.min(axis=0) < partial.max(axis=0)).all(), claim.id


def test_inactive_float_lanes_hold_values_that_would_show():
    for claim in one_of_each_kind(claim for claim in CLAIMS if claim.masked):
        field = claim.operands[0]
        if isinstance(field.format, FloatFormat) and field.format.bits >= 16:
            first, *_, mask = cases_of(claim, Profile.SMOKE)
            hidden = field.format.decode(first[mask == 0])
            assert np.isnan(hidden).any(), claim.id
            assert {np.inf, -np.inf, field.format.largest} <= set(hidden.reshape(-1).tolist()), claim.id


def test_a_masked_claim_has_each_input_of_a_small_domain_in_an_active_lane():
    for claim in one_of_each_kind(claim for claim in CLAIMS if claim.masked):
        bits = Signature.of(claim).input_bits
        if bits <= 16:
            operands = cases_of(claim, Profile.STANDARD)
            assert len(np.unique(input_numbers(claim, operands)[operands[-1] == 1])) == 1 << bits, claim.id


def test_complex_divisions_stay_where_the_vendor_makes_a_promise():
    for claim in CLAIMS:
        if claim.is_complex and claim.operation is Operation.DIV:
            a, b, *mask = cases_of(claim, Profile.STANDARD)
            a, b = (claim.source.decode(operand[mask[0] == 1] if mask else operand) for operand in (a, b))
            assert np.isfinite([a, b]).all()
            assert (np.abs(b).max(axis=1) >= claim.source.smallest_normal).all()


def test_a_caller_cannot_spoil_the_next_callers_cases():
    claim = SPEC.claim("Add.half.hw")
    before = cases_of(claim, Profile.SMOKE)[0].copy()
    cases_of(claim, Profile.SMOKE)[0][:] = 0
    assert np.array_equal(cases_of(claim, Profile.SMOKE)[0], before)


def test_another_seed_gives_other_cases():
    claim = SPEC.claim("Div.float.hw")
    one, other = (cases_of(claim, Profile.SMOKE, seed)[0] for seed in (1, 2))
    assert len(np.intersect1d(one, other)) < len(one) // 10


def fingerprint(claims):
    digests = {
        claim.id: hashlib.sha256(
            b"".join(map(np.ndarray.tobytes, cases_of(claim, Profile.STANDARD)))
        ).hexdigest()
        for claim in claims
    }
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def test_cases_do_not_depend_on_order_process_or_vector_instructions():
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    environment = os.environ | {"PYTHONHASHSEED": "7", "NPY_DISABLE_CPU_FEATURES": " ".join(optional)}
    child = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True, check=True
    )
    assert child.stdout.strip() == fingerprint(one_of_each_kind(CLAIMS))


def test_cases_are_the_same_on_this_machine_and_with_these_libraries():
    """Exports and shards rely on it. Only a change to a generator may change the fingerprint."""
    names = "Exp.float.hw Log10.float.sw-1ulp Axpy.half.hw Cast.int64-float.rint Reduce.half.sum.masked"
    assert fingerprint(map(SPEC.claim, names.split())) == "6b0f383b9821a73b"


if __name__ == "__main__":
    print(fingerprint(reversed(one_of_each_kind(CLAIMS))))
