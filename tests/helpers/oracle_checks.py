"""Holds the oracles and the judge to the MPFR reference and the definition, on given inputs."""

import math
import random

import numpy as np
from judging_tools import arrays, case_at, split
from mpfr_reference import truths

from regulp.formats import FloatFormat
from regulp.judge import definition
from regulp.judge.grading import failing, ideal_code
from regulp.oracles import fast, scalar


def spelled(claim, value, *, either_zero=False):
    """Equal for equal results: the sign of a zero counts, and that of a NaN only for Neg."""
    if math.isnan(value):
        return math.copysign(1, value) if claim.interface == "Neg" else None, "nan"
    return 1 if either_zero and value == 0 else math.copysign(1, value), value


def assert_oracles_equal_mpfr(claim, reading, operands, indices):
    answer = fast.answer(claim, operands, reading)
    wants = [field.want.reshape(len(operands[0]), -1) for field in answer.fields]
    for index in indices:
        case = case_at(operands, index)
        right, slow = truths(claim, case, reading), scalar.answer(claim, case, reading)
        left_out = answer.left_out is not None and answer.left_out[index]
        assert (right is None) == (slow is None) == left_out, (claim.id, case)
        quick = [value for want in wants for value in want[index].tolist()] if right else []
        for truth, element, value in zip(right or [], slow or [], quick, strict=True):
            three = (truth.want, element.want, value)
            distinct = {spelled(claim, want, either_zero=bool(truth.also)) for want in three}
            assert len(distinct) == 1, f"{claim.id} {reading} {hexed(case)}: MPFR, mpmath, fast {three}"
            assert same_strictness(truth, element), f"{claim.id} {hexed(case)}: dictated by MPFR's rules"


def same_strictness(truth, element):
    """Whether the mpmath oracle marks as exact the same finite results as the MPFR reference."""
    is_moot = element.exact is None or not math.isfinite(element.want)
    return is_moot or element.strict == truth.dictated


def accepted(claim, case, reading):
    """The definition's ranges of codes for each element of the results, or None where nothing is promised."""
    right = scalar.answer(claim, case, reading)
    pairs = zip(claim.result_formats, right or [], strict=bool(right))
    return right and [
        [codes for codes in definition.accepted(claim, reading, *pair) if codes] for pair in pairs
    ]


def hexed(case):
    return " ".join(f"{code:X}" for codes in case for code in codes)


def candidates(element, allowed, rng):
    """Every code of a narrow format. Otherwise those near the accepted ones, landmarks, and random ones."""
    size = 1 << element.bits
    if element.bits <= 4:
        return list(range(size))
    centres = {0, *(codes[end] for codes in allowed for end in (0, -1))}
    if isinstance(element, FloatFormat):
        centres |= {element.largest_code, element.largest_subnormal_code, element.nan_code}
    near = {(centre + offset) % size for centre in centres for offset in (-2, -1, 0, 1, 2)}
    return [*near, *(code ^ size // 2 for code in near), *(rng.randrange(size) for _ in range(8))]


def assert_judge_equals_plain_rules(claim, reading, cases):
    """Varies one element of the results at a time, the others being right."""
    rng, operands, results, expected = random.Random(claim.id), [], [], []
    for case in cases:
        sets = accepted(claim, case, reading)
        if sets is None:
            continue
        right = [allowed[0][0] for allowed in sets]
        for place, allowed in enumerate(sets):
            for code in candidates(claim.result_formats[place], allowed, rng):
                operands.append(case)
                results.append(split(claim.results, [*right[:place], code, *right[place + 1 :]]))
                expected.append(not any(code in codes for codes in allowed))
        answer = scalar.answer(claim, case, reading)
        ideal = [
            ideal_code(claim, reading, f, one.want)
            for f, one in zip(claim.result_formats, answer, strict=True)
        ]
        assert definition.passes(claim, reading, answer, ideal), f"{claim.id} {hexed(case)}: shown {ideal}"
    failed = failing(claim, reading, arrays(claim.operands, operands), arrays(claim.results, results))
    wrong = [
        f"{hexed(operands[i])} -> {hexed(results[i])} {'rejected' if failed[i] else 'accepted'}"
        for i in np.flatnonzero(failed != expected)
    ]
    assert not wrong, f"{claim.id} ({claim.promise}) {reading}: {len(wrong)} such as {wrong[:4]}"
    assert any(expected)
    assert not all(expected)
