"""The vendor's software routines, step for step, on ideal instructions."""

import math

import numpy as np

from regulp.formats import BFLOAT16, E8M0, FLOAT, HALF, Bits
from regulp.spec import Claim, Operation
from regulp.targets.faults.model import Data, Machine, is_subnormal
from regulp.targets.faults.scopes import LOGARITHMS

_LOG_OF_BASE = {Operation.LOG2: math.log(2), Operation.LOG10: math.log(10)}


def has_routine(claim: Claim) -> bool:
    operation, source = claim.operation, claim.source
    if source is E8M0:
        return claim.destination is BFLOAT16
    if source not in (HALF, FLOAT) or claim.algorithm is None:
        return False
    if claim.algorithm == "PRECISION_1ULP_FTZ_TRUE":
        return operation in _LOG_OF_BASE
    return operation in (Operation.EXP, Operation.SQRT, Operation.DIV, *LOGARITHMS)


def is_exact_routine(claim: Claim) -> bool:
    return "0ULP" in (claim.algorithm or "")


def run_routine(claim: Claim, data: Data) -> Bits:
    if claim.source is E8M0:
        return np.where(data[0] == 0xFF, BFLOAT16.encode(np.nan), data[0].astype(np.uint16) << 7)
    routines = _Routines(claim)
    if claim.operation is Operation.EXP:
        return routines.exp(*data)
    if claim.operation is Operation.SQRT:
        return routines.exact_root(*data) if is_exact_routine(claim) else routines.root(*data)
    if claim.operation in LOGARITHMS:
        return routines.plain_logarithm(*data) if claim.flushes else routines.logarithm(*data)
    if claim.is_complex:
        return routines.complex_quotient(*data)
    return routines.flushed_quotient(*data) if claim.flushes else routines.quotient(*data)


def run_masked_complex_division(claim: Claim, operands: Data) -> Bits:
    dividend, divisor, mask = operands
    return _Routines(claim).complex_quotient(dividend, divisor, mask != 0)


class _Routines(Machine):
    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.claim = claim
        self.hardware = Machine(claim, flushes=True)
        self.sign = self.format.sign_bit
        self.places = self.format.fraction_bits

    def times(self, x: Bits, factor: float) -> Bits:
        return self.mul(x, self.codes(factor))

    def is_small(self, x: Bits) -> Bits:
        """Test for a subnormal as the vendor does: strictly, which misses the largest one."""
        return self.values(x) < self.format.decode(self.format.largest_subnormal_code)

    def exp(self, x: Bits) -> Bits:
        direct = self.hardware(Operation.EXP, x)
        root = self.hardware(Operation.EXP, self.hardware.div(x, self.codes(2)))
        return np.where(is_subnormal(direct, self.format), self.mul(root, root), direct)

    def root(self, x: Bits) -> Bits:
        scale = 2.0 ** (self.places // 2 + 1)
        scaled = self.times(self.hardware(Operation.SQRT, self.times(x, scale * scale)), 1 / scale)
        return np.where(self.is_small(x), scaled, self.hardware(Operation.SQRT, x))

    def exact_root(self, x: Bits) -> Bits:
        small, one = self.values(x) < 1, self.codes(1)
        square = np.where(small, self.times(x, 2.0**24), x)
        inverse = self.hardware.div(one, self.hardware(Operation.SQRT, square))
        error = self.fma(self.mul(inverse, square), inverse ^ self.sign, one)
        inverse = self.fma(error, self.times(inverse, 0.5), inverse)
        root = self.mul(inverse, square)
        root = self.fma(self.times(inverse, 0.5), self.fma(root, root ^ self.sign, square), root)
        passes = np.isin(self.values(square), (0, np.inf))
        return np.where(passes, square, np.where(small, self.times(root, 2.0**-12), root))

    def plain_logarithm(self, x: Bits) -> Bits:
        if self.claim.operation is Operation.LN:
            return self.hardware(Operation.LN, x)
        wide = Machine(self.claim, FLOAT)
        natural = Machine(self.claim, FLOAT, flushes=True)(Operation.LN, wide.codes(self.values(x)))
        return self.codes(wide.values(wide.mul(natural, wide.codes(1 / _LOG_OF_BASE[self.claim.operation]))))

    def logarithm(self, x: Bits) -> Bits:
        small = self.is_small(x)
        result = self.plain_logarithm(np.where(small, self.times(x, 2.0**self.places), x))
        offset = self.places * math.log(2) / _LOG_OF_BASE.get(self.claim.operation, 1)
        return np.where(small, self.add(result, self.codes(-offset)), result)

    def flushed_quotient(self, a: Bits, b: Bits) -> Bits:
        first = self.hardware.div(a, b)
        if not is_exact_routine(self.claim):
            return first
        # A tiny dividend is scaled up to 2^-64, so that the residuals do not underflow.
        scale = self.codes(np.ldexp(1.0, np.maximum(63 - self.exponent_field(a), 0)))
        a, minus_b = self.mul(a, scale), self.mul(b, scale) ^ self.sign
        below, at, above = (
            np.abs(self.values(self.fma(q, minus_b, a))) for q in (first - 1, first, first + 1)
        )
        best, least = np.where(at < below, first, first - 1), np.where(at < below, at, below)
        return np.where(self.is_ordinary(first), np.where(above < least, first + 1, best), first)

    def quotient(self, a: Bits, b: Bits) -> Bits:
        places, bias = self.places, 1 - self.format.min_exponent
        # Operands are classed by their Abs, which in saturating mode hides infinity and NaN.
        size_a, size_b = (self(Operation.ABS, x) for x in (a, b))
        small_a, small_b = self.is_small(size_a), self.is_small(size_b)
        big_a = np.where(small_a, self.times(a, 2.0**places), a)
        big_b = np.where(small_b, self.times(b, 2.0**places), b)
        ordinary = self.is_ordinary(size_a) & self.is_ordinary(size_b)
        kept_bits = self.sign | self.format.largest_subnormal_code
        top, bottom = (np.where(ordinary, x & kept_bits | self.codes(1), x) for x in (big_a, big_b))
        ratio = self.flushed_quotient(top, bottom)
        ratio = np.where(small_a & ~small_b, self.times(ratio, 2.0**-places), ratio)
        ratio = np.where(small_b & ~small_a, self.times(ratio, 2.0**places), ratio)

        power = self.exponent_field(big_a) - self.exponent_field(big_b)
        doubled = np.where(power == bias + 1, self.times(ratio, 2), ratio)
        result = self.mul(doubled, self.codes(np.ldexp(1.0, np.minimum(power, bias))))
        # The half routine gives up one binade earlier than the float one.
        last = self.format.min_exponent - places - (self.format is FLOAT)
        least = (power == last) & (top & self.sign - 1 > bottom & self.sign - 1)
        result = np.where(power <= last, ratio & self.sign | least, result)
        result = np.where(power > bias + 1, ratio & self.sign | self.format.encode(np.inf), result)
        has_nan = np.isnan(self.values(size_a)) | np.isnan(self.values(size_b))
        return np.where(has_nan, self.format.encode(np.nan), np.where(ordinary, result, ratio))

    def complex_quotient(self, dividend: Bits, divisor: Bits, active: Bits | bool = True) -> Bits:
        """Divide by Smith's formula. An inactive lane is not zeroed, but takes the imaginary branch."""
        a, b, c, d = dividend[:, 0], dividend[:, 1], divisor[:, 0], divisor[:, 1]
        by_real: Bits = active & (np.abs(self.values(c)) >= np.abs(self.values(d)))
        major, minor = np.where(by_real, c, d), np.where(by_real, d, c)
        ratio = self.flushed_quotient(minor, major)
        scale = self.flushed_quotient(self.codes(1), self.add(major, self.mul(minor, ratio)))
        a_part, b_part = self.mul(a, ratio), self.mul(b, ratio)
        real = np.where(by_real, self.add(a, b_part), self.add(a_part, b))
        imaginary = np.where(by_real, self.sub(b, a_part), self.sub(b_part, a))
        by_zero = active & ((c | d) & self.sign - 1 == 0)
        parts = [
            np.where(by_zero, self.hardware.div(whole, self.codes(0)), self.mul(part, scale))
            for whole, part in ((a, real), (b, imaginary))
        ]
        return np.stack(parts, axis=1)

    def exponent_field(self, x: Bits) -> Bits:
        return ((x & self.sign - 1) >> self.places).astype(np.int32)

    def is_ordinary(self, x: Bits) -> Bits:
        ordinary: Bits = np.isfinite(self.values(x)) & (self.values(x) != 0)
        return ordinary
