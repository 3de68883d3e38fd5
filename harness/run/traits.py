"""Finds what some cases have in common: in their inputs, and in how their results are wrong."""

from collections.abc import Iterator, Sequence

import numpy as np

from regulp.formats import Bits, FloatFormat, IntFormat, Values
from regulp.judge.grading import Grades
from regulp.judge.rules import NO_DISTANCE
from regulp.oracles.answers import Answer, Flags
from regulp.results.evidence import Traits
from regulp.results.phrases import counted
from regulp.spec import Claim, Operation, Role

_BEYOND_CHANCE = 16
"""A trait that half of all cases have is reported only if this many share it."""


class TraitFinder:
    """Describes any selection of the given cases. Every list that it returns follows one fixed order."""

    def __init__(
        self, claim: Claim, operands: Sequence[Bits], results: Sequence[Bits], answer: Answer, grades: Grades
    ) -> None:
        self._claim, self._operands, self._results, self._steps = claim, operands, results, grades.steps
        self._want = answer.fields[0].want.reshape(len(operands[0]), -1).astype(np.float64)
        # Duplicate moves bits, which need not be one number.
        self._numeric = claim.operation is not Operation.DUPLICATE
        self._kinds = {
            phrase: np.asarray(flags) for phrase, flags in (self._input_kinds() if self._numeric else ())
        }

    def of_inputs(self, chosen: Flags) -> Traits:
        return Traits(inputs=[phrase for phrase, flags in self._kinds.items() if flags[chosen].all()])

    def of_failures(self, chosen: Flags) -> Traits:
        traits = self.of_inputs(chosen)
        if self._numeric and chosen.sum() >= _BEYOND_CHANCE:
            signs = {"negative": self._want < 0, "positive": self._want > 0}
            traits.inputs += [f"have a {sign} correct result" for sign in signs if signs[sign][chosen].all()]
        # A complex result, or a value with its index, can be wrong in either part.
        if len(self._results) == self._results[0].ndim == 1:
            traits.results = list(self._result_traits(chosen))
        return traits

    def _input_kinds(self) -> Iterator[tuple[str, Flags | np.bool_]]:
        claim, cases = self._claim, len(self._want)
        source, result, size = claim.source, claim.destination, np.abs(self._want)
        data = [
            codes
            for field, codes in zip(claim.operands, self._operands, strict=True)
            if field.role is not Role.MASK
        ]
        values: Values = np.hstack([source.decode(codes).reshape(cases, -1) for codes in data]).astype(
            np.float64
        )
        active = self._operands[-1].reshape(cases, -1) == 1 if claim.masked else np.ones((cases, 1), np.bool_)
        yield "are masked off", ~active.any(axis=1)
        values = np.where(active, values, 1.0)
        nan, infinite = np.isnan(values).any(axis=1), np.isinf(values).any(axis=1)
        yield "have a NaN operand", nan
        yield "have an infinite operand", infinite
        yield "have a zero operand", (values == 0).any(axis=1)
        tiny = _subnormal(values, source.smallest_normal if isinstance(source, FloatFormat) else 0)
        yield "have a subnormal operand", tiny
        if isinstance(result, FloatFormat):
            undefined, huge = np.isnan(size).any(axis=1), (size > result.largest).any(axis=1)
            small = _subnormal(size, result.smallest_normal)
            yield "have no numeric result", undefined
            yield "overflow", huge & ~infinite & (values != 0).all(axis=1)
            yield "overflow or have an infinite result", huge
            yield "have zero as their correct result", (size == 0).all(axis=1)
            yield "have a power of two as their correct result", (np.frexp(size)[0] == 0.5).all(axis=1)
            yield "have a subnormal result", small
            yield "have a subnormal operand or result", tiny | small
            yield "have a subnormal operand, or underflow", tiny | (size < result.smallest_normal).any(axis=1)
            yield "have a NaN or infinite operand", nan | infinite
            yield "overflow, or involve NaN or infinity", undefined | huge | nan | infinite
        elif claim.operation is Operation.CAST:
            outside = ((values < result.lowest) | (values > result.highest)).any(axis=1)
            yield "are out of range", outside
            yield "are out of range or NaN", outside | nan

    def _result_traits(self, chosen: Flags) -> Iterator[str]:
        element = self._claim.results[0].format
        codes, want, steps = self._results[0][chosen], self._want[chosen, 0], self._steps[chosen]
        if (codes == codes[0]).all():
            yield f"give {element.hex(int(codes[0]))}"
        if not self._numeric:
            return
        got, many = element.decode(codes).astype(np.float64), len(codes) >= _BEYOND_CHANCE
        if isinstance(element, FloatFormat):
            beyond = element.largest if self._claim.saturating else np.inf
            want = np.where(np.abs(want) > element.largest, np.copysign(beyond, want), want)
        outcomes = {
            "have only the wrong sign": (got == -want) & (np.signbit(got) != np.signbit(want)),
            "give NaN": np.isnan(got),
            "give an infinity": np.isinf(got),
            "give zero": got == 0,
            "give the largest finite value": np.abs(got)
            == (np.nan if isinstance(element, IntFormat) else element.largest),
            "give twice the right result": (got == 2 * want) & (want != 0) & np.isfinite(want),
            "give half the right result": (2 * got == want) & (want != 0) & np.isfinite(want),
        }
        yield from (phrase for phrase, flags in outcomes.items() if flags.all())
        if (steps == steps[0]).all() and 0 < steps[0] != NO_DISTANCE:
            ways = {
                "low": got < want,
                "high": got > want,
                "too near zero": np.abs(got) < np.abs(want),
                "too far from zero": np.abs(got) > np.abs(want),
            }
            found = [way for way, flags in ways.items() if many and flags.all()]
            yield from (f"are {counted(int(steps[0]), 'step')} {way}" for way in [*found, "off"])


def _subnormal(values: Values, smallest_normal: float) -> Flags:
    return np.asarray(((values != 0) & (np.abs(values) < smallest_normal)).any(axis=1))
