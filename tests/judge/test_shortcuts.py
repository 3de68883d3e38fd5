"""The screen, the tiles and the proof from a batch's ends give what the plain path does."""

from dataclasses import replace

import numpy as np
import pytest
from judging_tools import CLAIMS, claim, label

from regulp.formats import FLOAT
from regulp.judge import judgement as judging
from regulp.judge import shortcuts as shortcutting
from regulp.judge.deviations import Deviations
from regulp.judge.judgement import Judgement
from regulp.judge.ordinary import Seen
from regulp.judge.screening import TILE, Screen
from regulp.judge.tiles import Tiles
from regulp.oracles import fast
from regulp.oracles.elementary import ELEMENTARY
from regulp.spec import Operation
from regulp.spec.batches import Batch
from regulp.spec.terms import NO_BOUND
from regulp.stimuli.profiles import Profile
from regulp.stimuli.sampling import planned_cases
from regulp.stimuli.sweeps import sweep
from regulp.targets.emulator import Emulator

EMULATOR = Emulator()
# Around each threshold of every destination.
FLOAT_EDGES = [0, 0x00800000, 0x33000000, 0x34000000, 0x38800000, 0x3F7FF000, 0x3F800000, 0x42AEA000]
FLOAT_EDGES += [0x42B17000, 0x43E80000, 0x47400000, 0x477FF000, 0x50000000, 0x7F7FF000, 0x7F800000]


@pytest.fixture(autouse=True)
def small_batches_are_screened(monkeypatch):
    monkeypatch.setattr(judging, "_WORTH_SCREENING", 4096)
    monkeypatch.setattr(shortcutting, "_PRIMER", 512)


def seen(error):
    return Seen(np.full(128, error * 10_000, np.float32), 1, 0)


def swept(one, rng):
    starts = [sign | edge for sign in (0, 1 << 31) for edge in FLOAT_EDGES]
    starts += (rng.integers(1 << 20, size=16) << 12).tolist()
    return [batch for start in starts for batch in sweep(one, start, start + 4096, 4096)]


def evidence(one, calls, *, shortcuts):
    """And how many cases went down the plain path."""
    judgement, plain_cases = Judgement(one, Deviations([], {}), 1, observe=False), []
    add_block = judgement._add_block

    def counted(talliers, cases):
        plain_cases.append(len(cases) * len(talliers) / len(one.readings))
        add_block(talliers, cases)

    judgement._add_block = counted
    if not shortcuts:
        judgement._shortcuts = None
    for sample in judgement.samples.values():
        sample._room = 0
    for batch, results in calls:
        judgement.add(batch if shortcuts else replace(batch, consecutive=False), results)
    return judgement.evidence(0), sum(plain_cases)


def assert_same(one, calls, *, examples):
    (short, plain_cases), (plain, _) = (evidence(one, calls, shortcuts=flag) for flag in (True, False))
    assert (short.checked, short.audited, short.digests) == (plain.checked, plain.audited, plain.digests)
    for reading, tally in plain.tallies.items():
        found, kept = short.tallies[reading], {"worst", "failures"}
        assert found.model_dump(exclude=kept) == tally.model_dump(exclude=kept)
        if examples:
            # Among many failures, any of those that are equally bad may be shown.
            assert tally.distinct.too_many or found == tally
            assert [case.error for case in found.worst] == [case.error for case in tally.worst]
            assert [(case.kind, case.steps) for case in found.failures] == [
                (case.kind, case.steps) for case in tally.failures
            ]
    return plain_cases / plain.checked


def nudged(one, operands, rng, share):
    """The emulator's results, some of them a little off or with any one bit flipped."""
    (codes,) = EMULATOR.run(one, operands)
    moved = (codes + rng.integers(-2, 3, codes.shape)).astype(codes.dtype)
    flipped = codes ^ (1 << rng.integers(one.destination.bits, size=codes.shape)).astype(codes.dtype)
    wrong = np.where(rng.random(codes.shape) < 0.7, moved, flipped)
    return [np.where(rng.random(codes.shape) < share, wrong, codes)]


SCREENED = [one for one in CLAIMS if one.input_bits > 16 and Screen.of(one)]
CUSTOM = [
    claim(name, flushes=flushes, **bound)
    for name in ("Exp.float.hw", "Sqrt.float.hw", "Div.half.sw-1ulp", "Mul.bfloat16.hw")
    for bound in ({"ulp": 0}, {"ulp": 3}, {"real_ulp": 0.5}, {"real_ulp": 0.8}, {"real_ulp": 1.25})
    for flushes in (False, True)
]


@pytest.mark.parametrize("one", SCREENED + CUSTOM, ids=label)
def test_the_screen_changes_no_count_error_or_example(one):
    rng = np.random.default_rng(7)
    directed = [codes[: 1 << 15] for codes in planned_cases(one, Profile.STANDARD, 1)]
    batches = [Batch(tuple(directed), 0), *(swept(one, rng) if one.input_bits == 32 else [])]
    # Right results first, so that few of the later ones hold a new maximum.
    calls = [
        (replace(batch, consecutive=False), nudged(one, batch.operands, rng, share))
        for share in (0, 0.0005, 0.3)
        for batch in batches
    ]
    assert assert_same(one, calls, examples=True) < 0.9


@pytest.mark.parametrize(
    "name", ["Add.half.hw", "Mul.bfloat16.hw", "Div.half.hw", "Ln.float.hw", "Exp.float.hw"]
)
@pytest.mark.parametrize("bound", [{"ulp": 0}, {"ulp": 1}, {"real_ulp": 1.25}], ids=str)
def test_whole_tiles_of_one_hard_case(name, bound):
    """No neighbour sends such a tile down the slower way."""
    one, rng = claim(name, **bound), np.random.default_rng(3)
    smoke = planned_cases(one, Profile.SMOKE, 1)
    ideal = EMULATOR.run(claim(name, ulp=0), smoke)[0]
    at_a_power = np.flatnonzero(ideal % (1 << one.destination.fraction_bits) == 0)
    chosen = np.concatenate([rng.choice(len(ideal), 150), rng.choice(at_a_power, 40)])
    # Each copy of a doubtful case would go to mpmath.
    if (doubtful := fast.answer(one, smoke, ()).fields[0].doubtful) is not None:
        chosen = chosen[~doubtful[chosen]]
    operands = tuple(codes[chosen].repeat(TILE) for codes in smoke)
    right = ideal[chosen].repeat(TILE)
    # Large errors for one sign, so that its bins let through what those of the other must not.
    primed = right + (operands[0] < one.source.sign_bit) * right.dtype.type(9)
    moved = [(right.astype(np.int64) + steps).astype(right.dtype) for steps in (0, 1, -1, 2, -2)]
    calls = [(Batch(operands, 0), [codes]) for codes in (primed, *moved)]
    for length in (3, len(calls)):
        assert_same(one, calls[:length], examples=True)


SMOOTH = {
    "Exp.float.hw": [0x34800000, 0x3E000000, 0x3F317000, 0xC1200000, 0xC2AEA000, 0x42B10000],
    "Ln.float.sw-1ulp": [0x00010000, 0x3F7F8000, 0x3F800000, 0x402D8000, 0x65D88000, 0x7F7F8000],
    "Log10.float.sw-1ulp": [0x0A000000, 0x411FC000],
    "Sqrt.float.hw": [0x00400000, 0x00800000, 0x407F8000, 0x5A120000],
    "Neg.float.hw": [0x807F8000, 0xBF800000, 0x7F7F8000],
    "Cast.float-half.rint.nosat": [0x387F8000, 0xBFC00000, 0x477F8000],
    "Cast.float-bfloat16.round.sat": [0x40490000, 0xFF7F8000],
}
ERRORS = {
    "none": lambda place, rng: 0 * place,
    "rare": lambda place, rng: (
        rng.choice([-2, -1, 1, 2, 1 << 15, 1 << 31], len(place)) * (rng.random(len(place)) < 3e-4)
    ),
    "three steps": lambda place, rng: 3 + 0 * place,
    "noise": lambda place, rng: rng.integers(-20, 21, len(place)),
    "waves": lambda place, rng: np.rint(400 * np.sin(place / 900) ** 3).astype(int),
    "far": lambda place, rng: 65530 + (place >> 11),
    "next binade": lambda place, rng: (1 << 23) + (1 << 10) + 0 * place,
    "lower binades": lambda place, rng: -(3 << 22) - (3 << 9) + place // 700,
    "other sign": lambda place, rng: (1 << 31) + (1 << 15) * (place > 9000),
    "stuck bit": lambda place, rng: place >> 3 & 1 << 9,
    "garbage": lambda place, rng: rng.integers(1 << 32, size=len(place)),
    "zeros": lambda place, rng: 0 * place,
}


def spoiled(one, codes, kind, rng):
    codes = (codes + ERRORS[kind](np.arange(len(codes)), rng)).astype(codes.dtype)
    zeros = rng.choice(np.array([0, one.destination.sign_bit], codes.dtype), len(codes))
    return zeros if kind == "zeros" else codes


@pytest.mark.parametrize("bound", [{}, {"ulp": 3}, {"real_ulp": 1.25}], ids=str)
@pytest.mark.parametrize("name", SMOOTH)
def test_tiles_change_no_count_error_or_example(name, bound):
    one, rng, shares = (
        claim(name, **({} if "Cast" in name and "real_ulp" in bound else bound)),
        np.random.default_rng(2),
        {},
    )
    batches = [batch for start in SMOOTH[name] for batch in sweep(one, start, start + (1 << 15), 1 << 14)]
    right = [EMULATOR.run(claim(name), batch.operands)[0] for batch in batches]
    for kind in ERRORS:
        wrong = [spoiled(one, codes, kind, rng) for codes in right]
        calls = [(batch, [codes]) for batch, codes in zip(batches, wrong, strict=True)]
        # A constant batch is judged from its ends, which are then its only examples.
        shares[kind] = assert_same(one, calls * 2, examples=all(np.ptp(codes) for codes in wrong))
    assert shares["none"] < 0.7
    assert max(shares[kind] for kind in ("three steps", "noise", "next binade", "other sign")) < 0.9


@pytest.mark.parametrize("bound", [{}, {"ulp": 3}, {"ulp": NO_BOUND}, {"real_ulp": 2.5}], ids=str)
@pytest.mark.parametrize(
    "name",
    ["Add.half.hw", "Mul.bfloat16.hw", "Div.half.hw", "ExpSub.half-float.hw", "Cast.int32-float.floor"],
)
def test_the_screen_counts_ordinary_failures_as_the_full_rules_do(name, bound):
    one, rng = (
        claim(name, **({} if "real_ulp" in bound and name[0] in "CE" else bound)),
        np.random.default_rng(6),
    )
    starts = [0x04010000, 0x3C008000, 0xBE660000, 0x7A004000]
    batches = [batch for start in starts for batch in sweep(one, start, start + (1 << 15), 1 << 14)]
    right = [EMULATOR.run(claim(name), batch.operands)[0] for batch in batches]
    shares = {}
    for kind in ERRORS:
        wrong = [spoiled(one, codes, kind, rng) for codes in right]
        calls = [(batch, [codes]) for batch, codes in zip(batches, wrong, strict=True)]
        shares[kind] = assert_same(one, calls * 2, examples=True)
    assert shares["noise"] < 0.7
    assert shares["zeros"] < 0.7 or one.real_ulp or one.ulp == NO_BOUND


@pytest.mark.parametrize("name", ["Exp", "Ln", "Log2", "Log10", "Sqrt"])
def test_tiles_count_the_same_steps_as_the_full_rules(name):
    """Each tile that is counted has every case on the right side of each tie."""
    one, rng, counted = claim(f"{name}.float.sw-1ulp"), np.random.default_rng(4), 0
    for start in (rng.integers(0x3800, 0x4280, 24) << 16).tolist():
        (batch,) = sweep(one, start, start + (1 << 16), 1 << 16)
        ideal = FLOAT.encode(fast.answer(one, batch.operands, ()).fields[0].want)
        if found := Tiles.of(one).count(batch.operands, ideal, 0, seen(0.5)):
            left, _, histogram = found
            assert histogram[0] == histogram.sum() == len(ideal) - len(left)
            counted += histogram[0]
    assert counted > 18 << 16


@pytest.mark.parametrize("name", ELEMENTARY)
def test_tiles_serve_every_smooth_function(name):
    one, rng = claim("Exp.float.sw-1ulp", operation=Operation(name)), np.random.default_rng(8)
    starts = [0x3E400000, 0x3FC88000, 0x40A00000, 0x41500000, 0xBF3F8000, 0xC1400000, 0x49000000]
    batches = [batch for start in starts for batch in sweep(one, start, start + (1 << 14), 1 << 14)]
    calls = [(batch, nudged(replace(one, ulp=0), batch.operands, rng, 1e-3)) for batch in batches]
    assert_same(one, calls * 2, examples=False)
    assert Tiles.of(one).count(batches[0].operands, calls[0][1][0], 0, seen(2.5)).histogram.any()


def test_the_screen_leaves_a_case_near_a_tie_to_mpmath():
    one = claim("Ln.float.hw")
    codes = np.full(TILE, 0x65000000, np.uint32) + np.arange(TILE, dtype=np.uint32)
    codes[700] = 0x65D890D3
    results = EMULATOR.run(claim("Ln.float.hw", ulp=0), [codes])[0]
    assert Screen.of(one).count([codes], results, 0, seen(1.5)).left.tolist() == [700]


def test_the_screen_holds_exp_of_zero_to_exactly_one():
    one = claim("Exp.float.hw")
    operands = (np.resize(np.array([0x33800000, 0x33000000], np.uint32), 4096),)
    results = [np.full(4096, 0x3F800001, np.uint32)]
    tiny = (np.where(np.arange(4096) % 2, 0, 0x00800000).astype(np.uint32),)
    calls = [(Batch(codes, 0), results) for codes in (operands, tiny, tiny)]
    assert_same(one, calls, examples=True)
    assert evidence(one, calls, shortcuts=True)[0].tallies[""].failed == 4096


@pytest.mark.parametrize(
    "one", [one for one in CLAIMS if one.input_bits == one.source.bits == 32 and not one.masked], ids=label
)
def test_a_proof_from_the_ends_changes_no_count_or_error(one):
    batches = swept(one, np.random.default_rng(5))
    calls = [(batch, EMULATOR.run(one, batch.operands)) for batch in batches]
    assert_same(one, calls, examples=False)
    # A target that is stuck on the result for an end or the middle of each batch, or beside that.
    sign = 1 << one.destination.bits - 1
    for case, bits in ((0, 0), (2048, 0), (-1, 3), (0, sign), (-1, sign - 1)):
        stuck = [(batch, [np.full_like(codes, codes[case]) ^ bits]) for batch, (codes,) in calls]
        assert_same(one, stuck, examples=False)


def test_the_ends_spare_the_plain_path_also_for_a_reading_that_fails():
    one = claim("Cast.float-half.trunc.nosat")
    calls = [(batch, EMULATOR.run(one, batch.operands)) for batch in sweep(one, 0x50000000, 0x50010000, 4096)]
    assert assert_same(one, calls, examples=False) == 0


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *(("Exp.float.hw", code) for code in (0x10ABCDEF, 0x60ABCDEF, 0x40ABCDEF)),
        *(("Ln.float.hw", code) for code in (0xD0ABCDEF, 0x50ABCDEF)),
    ],
)
def test_one_wrong_result_among_millions_is_named(name, code):
    one, first = claim(name), code & 0xFF000000
    calls = (
        (batch, [EMULATOR.run(one, batch.operands)[0] ^ (batch.operands[0] == code) * np.uint32(0x40000000)])
        for batch in sweep(one, first, first + (1 << 24), 1 << 18)
    )
    tally = evidence(one, calls, shortcuts=True)[0].tallies[""]
    assert (tally.failed, tally.failures[0].operands[0].bits) == (1, [f"{code:08X}"])
