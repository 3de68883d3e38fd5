"""Uses Hypothesis to search around the worst cases, and to shrink a failure."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import compress

import hypothesis
import numpy as np
import platformdirs
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.database import InMemoryExampleDatabase

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.judge.cases import Codes, in_every_lane
from regulp.judge.grading import failing
from regulp.judge.judgement import Judgement
from regulp.spec import Claim, Reading, Role
from regulp.spec.batches import UNPLANNED_POSITIONS, Batch

SEARCH_CALLS = 6
SEARCH_LANES = 4096
SHRINK_CALLS = 24
_MOST_BITS_SHRUNK, _FEW_PIECES = 128, 16

Piece = tuple[int, int, int]
"""An operand, one of its elements, and some bits of that."""

set_hypothesis_home_dir(platformdirs.user_cache_path("regulp") / "hypothesis")
_settings = partial(
    hypothesis.settings,
    deadline=None,
    derandomize=False,
    backend="hypothesis",
    verbosity=hypothesis.Verbosity.quiet,
    suppress_health_check=list(hypothesis.HealthCheck),
)


class _StopError(BaseException):
    """Leaves Hypothesis at once. It would answer an Exception by running a crashed target again."""


@cache
def _integers(least: int, greatest: int) -> st.SearchStrategy[int]:
    """Draw far from any constant: Hypothesis mixes in those of the modules that a worker has imported."""
    far = 3**99
    return st.integers(far + least, far + greatest).map(lambda drawn: drawn - far)


def search(
    judgement: Judgement, judge: Callable[[Batch], object], fallback: Sequence[Codes], seed: int
) -> None:
    """Have `judge` run neighbours of the largest errors so far, or of `fallback` where no result had any."""
    claim, starts = judgement.claim, iter(range(UNPLANNED_POSITIONS, 2 * UNPLANNED_POSITIONS, SEARCH_LANES))
    noise = np.random.PCG64(seed)
    bits = [field.format.bits for field in claim.operands]

    def explore(rank: int, *widths: int) -> None:
        if judgement.has_failed:
            raise _StopError
        centres = judgement.closest.worst_operands() or fallback
        batch = Batch(_neighbours(claim, centres[rank % len(centres)], widths, noise), next(starts))
        try:
            judge(batch)
        except Exception as error:
            raise _StopError from error

    # Hypothesis tokenises a test's source on every run, so the test itself is kept short.
    def test(choice: tuple[int, ...]) -> None:
        explore(*choice)

    least = [0, bits[0] * 3 // 8, *[0] * len(bits[1:])]
    choices = st.tuples(*map(_integers, least, [len(fallback) - 1, *bits]))
    settings = _settings(max_examples=SEARCH_CALLS, phases=[hypothesis.Phase.generate], database=None)
    _run(hypothesis.seed(f"{seed} {claim.id}")(settings(hypothesis.given(choices)(test))))


def _neighbours(
    claim: Claim, centre: Codes, widths: Sequence[int], noise: np.random.PCG64
) -> tuple[Bits, ...]:
    """Return a batch of cases that differ from `centre` in the low `widths` bits of each operand."""
    cases, operands = SEARCH_LANES // claim.span, []
    for field, codes, width in zip(claim.operands, centre, widths, strict=True):
        repeats = claim.cases_per_register if field.role is Role.SCALAR else 1
        flips = noise.random_raw((cases // repeats, field.width)) & np.uint64((1 << width) - 1)
        moved = (np.array(codes, np.uint64) ^ flips).repeat(repeats, axis=0)
        operands.append(moved.astype(field.format.storage).reshape(field.shape(cases)))
    return tuple(operands)


def shrink(claim: Claim, reading: Reading, caller: Caller, failure: Codes) -> Codes:
    """Return operands that still fail, with as few bits set as `SHRINK_CALLS` calls of the target reach."""
    fails: dict[tuple[Piece, ...], bool] = {}
    calls = iter(range(SHRINK_CALLS))

    def operands_of(pieces: Sequence[Piece]) -> Codes:
        operands = [[0] * len(codes) for codes in failure]
        for operand, element, bits in pieces:
            operands[operand][element] |= bits
        return operands

    def ask(pieces: tuple[Piece, ...]) -> None:
        """Try the pieces, and in the same call what Hypothesis will ask next: each with a run left out."""
        if next(calls, None) is None:
            raise _StopError
        runs = [(start, start + size) for size in (1, 2, 4) for start in range(len(pieces))]
        runs += [
            (start, start + size) for size in (8, 16, 32, 64) for start in range(0, len(pieces), size // 2)
        ]
        candidates = list(dict.fromkeys([pieces, *(pieces[:start] + pieces[stop:] for start, stop in runs)]))
        sent = in_every_lane(claim, list(map(operands_of, candidates)))
        try:
            failed = failing(claim, reading, sent, caller.run_all(claim, sent)).reshape(len(candidates), -1)
        except Exception as error:
            raise _StopError from error
        fails.update(zip(candidates, (bool(lanes.any()) for lanes in failed), strict=True))

    def fewest(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        fails.clear()
        # Hypothesis would spend the calls on the ends of long runs, so those are dropped first.
        while len(pieces) > _FEW_PIECES:
            _run(partial(ask, pieces))
            shortest = min(compress(fails, fails.values()), key=len, default=pieces)
            if len(shortest) > len(pieces) - 8:
                break
            pieces = shortest
        fails[pieces] = True

        @_settings(
            phases=[hypothesis.Phase.reuse, hypothesis.Phase.shrink], database=InMemoryExampleDatabase()
        )
        @hypothesis.given(st.tuples(*[st.booleans()] * len(pieces)))
        def passes(keep: tuple[bool, ...]) -> None:
            if (kept := tuple(compress(pieces, keep))) not in fails:
                ask(kept)
            assert not fails[kept]

        # Bytes of ones keep every piece, which hands Hypothesis the failure to start from.
        _run(partial(passes.hypothesis.fuzz_one_input, b"\xff" * len(pieces)))  # type: ignore[attr-defined]
        _run(passes)
        return min(compress(fails, fails.values()), key=len)

    elements = tuple((i, j, code) for i, codes in enumerate(failure) for j, code in enumerate(codes) if code)
    elements = fewest(elements) if claim.span > 2 and elements else elements
    bits = tuple((i, j, 1 << n) for i, j, code in elements for n in range(code.bit_length()) if code >> n & 1)
    return operands_of(fewest(bits) if 0 < len(bits) <= _MOST_BITS_SHRUNK else elements)


def _run(test: Callable[[], object]) -> None:
    """Run a Hypothesis test for its effects, and raise only the errors of the target and the judge."""
    try:
        with suppress(AssertionError):
            test()
    except _StopError as stop:
        if stop.__cause__:
            raise stop.__cause__ from None
