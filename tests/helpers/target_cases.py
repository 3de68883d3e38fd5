"""Operands for testing targets directly, and MPFR's answers for them."""

from dataclasses import replace

import gmpy2
import numpy as np

from regulp.spec import Operation, load_spec
from regulp.stimuli.profiles import DEFAULT_SEED, Profile
from regulp.stimuli.sampling import planned_cases

SPEC = load_spec()

MPFR_FUNCTIONS = {
    Operation.EXP: gmpy2.exp,
    Operation.LN: gmpy2.log,
    Operation.LOG2: gmpy2.log2,
    Operation.LOG10: gmpy2.log10,
    Operation.SQRT: gmpy2.sqrt,
    Operation.ADD: gmpy2.add,
    Operation.SUB: gmpy2.sub,
    Operation.MUL: gmpy2.mul,
    Operation.DIV: gmpy2.div,
    Operation.FMA: gmpy2.fma,
    Operation.ABS_SUB: lambda a, b: abs(a - b),
    Operation.EXP_SUB: lambda a, b: gmpy2.exp(a - b),
}


def planned(claim, profile=Profile.SMOKE):
    return planned_cases(claim, profile, DEFAULT_SEED)


def in_every_lane(target, name, line, **changes):
    """Runs one case, written as in a vector file, and returns the result's fields in the same way."""
    claim, words = replace(SPEC.claim(name), **changes), iter(line.split())
    operands = []
    for field in claim.operands:
        codes = np.array([int(next(words), 16) for _ in range(field.width)], field.format.storage)
        operands.append(np.resize(codes, field.shape(claim.cases_per_register)))
    results = zip(claim.results, target.run(claim, operands), strict=True)
    return " ".join(field.format.hex(int(code)) for field, codes in results for code in np.ravel(codes[0]))


def mpfr_context(element):
    """Rounds as the format does."""
    return gmpy2.context(
        precision=element.fraction_bits + 1,
        emin=element.min_exponent - element.fraction_bits + 1,
        emax=int(np.frexp(element.largest)[1]),
        subnormalize=True,
    )


def flush(values, element):
    return np.where(np.abs(values) < element.smallest_normal, np.copysign(0, values), values)


def mpfr_values(claim, operands):
    """The correctly rounded results of an element-wise floating claim, flushed where it flushes."""
    values = [claim.source.decode(codes).ravel() for codes in operands]
    if claim.flushes and claim.operation is not Operation.EXP_SUB:
        values = [flush(column, claim.source) for column in values]
    rows = [[gmpy2.mpfr(value, 53) for value in row] for row in np.transpose(values).tolist()]
    with mpfr_context(claim.destination):
        results = np.array([float(MPFR_FUNCTIONS[claim.operation](*row)) for row in rows])
    return flush(results, claim.destination) if claim.flushes else results


def steps_between(element, got, want):
    """Between values. Infinite where the signs differ, or only one is NaN."""
    got_codes, want_codes = (element.encode(np.abs(values)).astype(np.int64) for values in (got, want))
    apart = np.isnan(got) | np.isnan(want) | (np.signbit(got) != np.signbit(want))
    return np.where(np.isnan(got) & np.isnan(want), 0, np.where(apart, np.inf, got_codes - want_codes))
