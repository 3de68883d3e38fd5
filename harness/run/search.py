"""Hypothesis searches around the worst cases, and shrinks a failure. Each example is a whole batch.

Only booleans are drawn: for other types Hypothesis mixes in constants from whichever modules happen to be
imported, and the cases would then differ between workers.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import hypothesis
import numpy as np
import platformdirs
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

from regulp.formats import Bits
from regulp.harness.run.calls import Caller
from regulp.judge.cases import Codes, RawCase, in_every_lane
from regulp.judge.grading import failing
from regulp.judge.judgement import Judgement
from regulp.spec import Claim, Reading, Role
from regulp.spec.batches import Batch

SEARCH_CALLS = 6
SEARCH_LANES = 4096
SHRINK_CALLS = 24
_SHRINK_GROUPS = 6
_SHRINK_CANDIDATES = 64
_SEARCH_POSITIONS = 1 << 40
"""Past those of every planned case."""

Bit = tuple[int, int, int]
"""An operand, one of its elements, and a bit of that."""

set_hypothesis_home_dir(platformdirs.user_cache_path("regulp") / "hypothesis")


def _settings(examples: int, *phases: hypothesis.Phase) -> hypothesis.settings:
    return hypothesis.settings(
        max_examples=examples,
        phases=(hypothesis.Phase.generate, *phases),
        database=None,
        deadline=None,
        derandomize=False,
        backend="hypothesis",
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )


def _number(bits: int) -> st.SearchStrategy[int]:
    return st.tuples(*[st.booleans()] * bits).map(lambda drawn: sum(bit << i for i, bit in enumerate(drawn)))


_MOVES = st.tuples(_number(2), _number(3), _number(3))


def search(judgement: Judgement, caller: Caller, fallback: Sequence[Codes], seed: int) -> None:
    """Judges neighbours of the largest errors so far, or of `fallback` where no result had any."""
    claim, starts = judgement.claim, iter(range(_SEARCH_POSITIONS, 2 * _SEARCH_POSITIONS, SEARCH_LANES))
    random_bits = np.random.PCG64(seed)
    troubles: list[Exception] = []

    @hypothesis.seed(f"{seed} {claim.id}")
    @_settings(SEARCH_CALLS)
    @hypothesis.given(_MOVES)
    def explore(move: tuple[int, int, int]) -> None:
        if troubles or judgement.closest.unexcused:
            return
        centres = judgement.closest.worst_operands() or fallback
        try:
            operands = _neighbours(claim, centres[move[0] % len(centres)], move[1], move[2], random_bits)
            results = caller.run(claim, operands)
            judgement.add(
                Batch(operands, next(starts)),
                results,
                lambda i: caller.target.locate(claim, i),
                planned=False,
            )
        except Exception as error:  # Hypothesis would run a crashed or hung target again.
            troubles.append(error)

    explore()
    if troubles:
        raise troubles[0]


def _neighbours(
    claim: Claim, centre: Codes, held: int, spread: int, source: np.random.PCG64
) -> tuple[Bits, ...]:
    """Scrambles the low `spread` + 1 eighths of the bits of each operand that has no bit in `held`."""
    cases, operands = SEARCH_LANES // claim.span, []
    held %= (1 << len(claim.operands)) - 1
    for index, (field, codes) in enumerate(zip(claim.operands, centre, strict=True)):
        repeats = claim.cases_per_register if field.role is Role.SCALAR else 1
        width = 0 if held >> index & 1 else max(field.format.bits * (spread + 1) // 8, 1)
        noise = source.random_raw((cases // repeats, field.width)) & np.uint64((1 << width) - 1)
        moved = (np.array(codes, np.uint64) ^ noise).repeat(repeats, axis=0)
        operands.append(moved.astype(field.format.storage).reshape(field.shape(cases)))
    return tuple(operands)


def shrink(claim: Claim, reading: Reading, caller: Caller, failure: RawCase) -> Codes:
    """Operands that still fail with as few bits set as `SHRINK_CALLS` calls of the target could reach."""
    shrinker = _Shrinker(claim, reading, caller, failure.operands)
    groups = _split(shrinker.best, _SHRINK_GROUPS)

    def still_fails(kept: tuple[bool, ...]) -> bool:
        bits = frozenset(chain.from_iterable(group for group, keep in zip(groups, kept, strict=True) if keep))
        return shrinker.fails(bits, groups)

    # Mostly true, so that Hypothesis starts near the failure; it shrinks towards false.
    mostly = st.tuples(*[st.booleans()] * 3).map(any)
    with suppress(NoSuchExample):
        settings = _settings(30, hypothesis.Phase.shrink)
        hypothesis.find(
            st.tuples(*[mostly] * len(groups)), still_fails, settings=settings, random=random.Random(0)
        )
    shrinker.polish()
    return shrinker.operands(shrinker.best)


def _split(bits: frozenset[Bit], most: int) -> list[frozenset[Bit]]:
    ordered, size = sorted(bits), max(-(-len(bits) // most), 1)
    return [frozenset(ordered[start : start + size]) for start in range(0, len(ordered), size)]


class _Shrinker:
    def __init__(self, claim: Claim, reading: Reading, caller: Caller, operands: Codes) -> None:
        self._claim, self._reading, self._caller, self._operands = claim, reading, caller, operands
        self.best = frozenset(
            (index, element, bit)
            for index, codes in enumerate(operands)
            for element, code in enumerate(codes)
            for bit in range(code.bit_length())
            if code >> bit & 1
        )
        self._known, self._calls, self._trouble = {self.best: True}, 0, list[Exception]()

    def operands(self, bits: frozenset[Bit]) -> Codes:
        operands = [[0] * len(codes) for codes in self._operands]
        for index, element, bit in bits:
            operands[index][element] |= 1 << bit
        return operands

    def fails(self, bits: frozenset[Bit], groups: Sequence[frozenset[Bit]]) -> bool:
        """Asks at the same time about `bits` less each group, which is what will be asked next."""
        if bits not in self._known:
            self._ask([bits, *(bits - group for group in groups)])
        return self._known.setdefault(bits, False)

    def polish(self) -> None:
        """Drops ever longer runs of the bits that can each go, down to single bits, until none can."""
        while self._calls < SHRINK_CALLS:
            best, groups = self.best, _split(self.best, _SHRINK_CANDIDATES)
            self._ask([best - group for group in groups])
            spare = [group for group in groups if self._known.get(best - group)]
            if not spare:
                break
            self._ask([best.difference(*spare[: count + 1]) for count in range(len(spare))])
        if self._trouble:
            raise self._trouble[0]

    def _ask(self, candidates: Sequence[frozenset[Bit]]) -> None:
        fresh = [bits for bits in dict.fromkeys(candidates) if bits not in self._known]
        if not fresh or self._calls >= SHRINK_CALLS:
            return
        self._calls += 1
        sent = in_every_lane(self._claim, [self.operands(bits) for bits in fresh])
        try:
            failed = failing(self._claim, self._reading, sent, self._caller.run(self._claim, sent))
        except Exception as error:  # Hypothesis would run a crashed or hung target again.
            self._trouble, self._calls = [error], SHRINK_CALLS
            return
        lanes = failed.reshape(len(fresh), -1)
        self._known.update((bits, bool(row.any())) for bits, row in zip(fresh, lanes, strict=True))
        self.best = min([self.best, *(bits for bits in fresh if self._known[bits])], key=len)
