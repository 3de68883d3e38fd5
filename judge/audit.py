"""Decides cases again by the definition, so that a fault in the compiled code stops the run."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from regulp.formats import Bits
from regulp.judge import definition
from regulp.judge.cases import RawCase, in_every_lane
from regulp.judge.selection import Selection
from regulp.oracles import exact, fast, scalar
from regulp.oracles.answers import Answer, FieldAnswer, case_codes
from regulp.oracles.kernels import APPROXIMATION_ERROR
from regulp.spec import Claim, Operation, Reading

Verdicts = Mapping[int, tuple[list[list[int]], bool]]
"""By the position of a case: the codes of its results, and whether the compiled code passed it."""


class OracleDisagreementError(Exception):
    """regulp itself is at fault, or the processor's rounding mode was changed: no verdict can be trusted."""


def audit(
    claim: Claim, operands: Sequence[Bits], reading: Reading, answer: Answer, verdicts: Verdicts
) -> None:
    """Raise unless mpmath gives these cases the same right answer, and the definition the same verdict."""
    places = [
        (field, result.width, offset)
        for field, result in zip(answer.fields, claim.results, strict=True)
        for offset in range(result.width)
    ]
    for case, (results, passed) in verdicts.items():
        codes, got = case_codes(operands, case), [code for result in results for code in result]
        elements = scalar.answer(claim, codes, reading)
        agreed = (elements is None) == (answer.left_out is not None and answer.left_out[case]) and all(
            _agrees(claim, element, field, case * width + offset)
            for element, (field, width, offset) in zip(elements or [], places, strict=False)
        )
        if not agreed:
            wanted = [field.want[case * width + offset].item() for field, width, offset in places]
            cause = f"the fast path gives {wanted}, and mpmath {[element.want for element in elements or []]}"
        elif passed != definition.passes(claim, reading, elements, got):
            cause = (
                f"the fast path {'passes' if passed else 'fails'} {_hex([got])}, and the definition does not"
            )
        else:
            continue
        raise OracleDisagreementError(
            f"the oracles disagree on {claim.id} {_hex(codes)}: {cause}. "
            "No verdict of this run can be trusted"
        )


def audit_counted(claim: Claim, reading: Reading, cases: Selection, passed: Mapping[int, bool]) -> None:
    """Audit the verdicts, by position, of cases that did not meet the full rules."""
    if passed:
        due = cases.at(np.array(list(passed)))
        verdicts = {case: (case_codes(due.results, case), each) for case, each in enumerate(passed.values())}
        audit(claim, due.operands, reading, fast.answer(claim, due.operands, reading), verdicts)


def audit_failure(claim: Claim, reading: Reading, failure: RawCase) -> None:
    """Audit a failure that a report will show, with the answer that it was judged by."""
    operands = [codes[:1] for codes in in_every_lane(claim, [failure.operands])]
    answer = fast.answer(claim, operands, reading)
    for field, want in zip(answer.fields, failure.want, strict=True):
        field.want[:] = want
    audit(claim, operands, reading, answer, {0: (failure.got, False)})


def _hex(fields: list[list[int]]) -> str:
    return " ".join(f"{code:X}" for codes in fields for code in codes)


def _agrees(claim: Claim, element: scalar.Element, field: FieldAnswer, index: int) -> bool:
    alternatives = field.want if field.alternative is None else field.alternative
    alternative = element.want if element.alternative is None else element.alternative
    if not (_same(claim, element.want, field.want[index]) and _same(claim, alternative, alternatives[index])):
        return False
    if field.exact is None or exact.is_special(element.exact):
        return True
    error = max(APPROXIMATION_ERROR, fast.error_of(claim))
    if not math.isclose(field.exact[index], float(element.exact), rel_tol=error):
        return False
    if field.reach is None or element.strict:
        return True
    return scalar.within_real_bound(claim, element.exact) == (field.reach[0][index], field.reach[1][index])


def _same(claim: Claim, one: float, other: float) -> bool:
    if math.isnan(one) and math.isnan(other) and claim.operation is not Operation.NEG:
        return True
    same_size = one == other or (math.isnan(one) and math.isnan(other))
    return same_size and math.copysign(1, one) == math.copysign(1, other)
