"""Observes what a target does with subnormals, whatever its claim says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regulp.formats import Bits
from regulp.judge.classes import SUBNORMAL_INPUT, SUBNORMAL_RESULT, classify, classify_operands
from regulp.judge.grading import failing
from regulp.oracles.answers import Answer
from regulp.spec import Claim

_SUBJECTS = {SUBNORMAL_INPUT: "subnormal inputs", SUBNORMAL_RESULT: "subnormal results"}
_MOST_CASES = 1024


class SubnormalWatch:
    """Keeps the first cases with subnormal inputs or results, to tell whether the target flushes them."""

    def __init__(self, claim: Claim) -> None:
        self._claim = replace(claim, real_ulp=None, ulp=1) if claim.real_ulp else claim
        self._rows: dict[int, list[list[Bits]]] = {subject: [] for subject in _SUBJECTS}
        self._room = dict.fromkeys(_SUBJECTS, _MOST_CASES // claim.span)

    def watch(self, operands: Sequence[Bits], results: Sequence[Bits], answer: Answer) -> None:
        if not any(self._room.values()):
            return
        classes = classify(self._claim, classify_operands(self._claim, operands), answer)
        for subject, room in self._room.items():
            if len(rows := np.flatnonzero(classes == subject)[:room]):
                self._rows[subject].append([codes[rows] for codes in (*operands, *results)])
                self._room[subject] -= len(rows)

    def observations(self) -> dict[str, str]:
        """Describe what was seen, counting only the cases on which keeping and flushing can be told apart."""
        found, arity = {}, len(self._claim.operands)
        for subject, rows in self._rows.items():
            columns = [np.concatenate(column) for column in zip(*rows, strict=True)]
            if not columns:
                continue
            not_kept, not_flushed = (
                failing(replace(self._claim, flushes=flushes), (), columns[:arity], columns[arity:])
                for flushes in (False, True)
            )
            counts = {"kept": (not_flushed & ~not_kept).sum(), "flushed": (not_kept & ~not_flushed).sum()}
            if seen := [f"{word} in {cases:,} cases" for word, cases in counts.items() if cases]:
                found[_SUBJECTS[subject]] = ", ".join(seen)
        return found
