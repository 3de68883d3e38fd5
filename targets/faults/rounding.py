"""Faults in the last rounding: its mode, its tie rule, the bits that it sees, and its carry."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regulp.formats import FLOAT, INT32, Bits, IntFormat
from regulp.spec import Claim, Operation, Rounding
from regulp.targets.emulator.conversions import inputs, integers, mode_of, narrow, to_doubles
from regulp.targets.emulator.exact import unrounded
from regulp.targets.emulator.lanes import Reals
from regulp.targets.emulator.rounding import HALF_STEP, RULES, UNDER_HALF, Rule
from regulp.targets.faults.model import Data, fault, floating
from regulp.targets.faults.scopes import (
    NEAREST,
    casts,
    has_ties,
    hides_negatives,
    is_binary,
    precision,
    rounding,
    rounds,
    rounds_subnormals,
    rounds_to_nearest,
    truncates,
)


def _rounded_by(rounder: Callable[[Reals], Bits], claim: Claim, data: Data) -> Bits:
    if claim.operation is Operation.REDUCE_SUM:
        nodes, addition = data[0].ravel(), replace(claim, operation=Operation.ADD)
        while len(nodes) > len(data[0]):
            nodes = _rounded_by(rounder, addition, [nodes[0::2], nodes[1::2]])
        return nodes
    if isinstance(claim.source, IntFormat):
        return rounder(to_doubles(integers(data[0], claim.source)))
    values = [inputs(claim, codes) for codes in data]
    return rounder((values[0] if casts(claim) else unrounded(claim, values)).astype(np.float64))


def _by_rule(rule: Rule, claim: Claim, data: Data) -> Bits:
    return _rounded_by(lambda values: narrow(values, claim, replace(mode_of(claim), rule=rule)), claim, data)


def _spoilt_by(spoil: Callable[[Reals], Reals], claim: Claim, data: Data) -> Bits:
    return _rounded_by(lambda values: narrow(spoil(values), claim), claim, data)


def _keeping(extra_bits: int, to_whole: Callable[[Reals], Reals], claim: Claim, data: Data) -> Bits:
    """Round as a unit does that keeps only `extra_bits` below the last place."""
    to = claim.destination

    def shortened(values: Reals) -> Reals:
        if isinstance(to, IntFormat):
            return _on_grid(values, to_whole, -extra_bits)
        binade = np.maximum(np.frexp(values)[1] - 1, to.min_exponent)
        return _on_grid(values, to_whole, binade - to.fraction_bits - extra_bits)

    return _spoilt_by(shortened, claim, data)


def _on_grid(values: Reals, to_whole: Callable[[Reals], Reals], exponent: Bits | int) -> Reals:
    result: Reals = np.ldexp(to_whole(np.ldexp(values, -exponent)), exponent)
    return result


def _ignores_sticky(claim: Claim) -> bool:
    ties_away = claim.rounding is Rounding.ROUND or claim.operation is Operation.MUL_CAST
    return ties_away or truncates(claim)


def _never_carries(claim: Claim) -> bool:
    if casts(claim):
        never_rounds_up = claim.rounding in (Rounding.TRUNC, Rounding.ODD)
        return never_rounds_up or precision(claim.source) <= precision(claim.destination)
    # A root, or a normal quotient, is never within half a step below a power of two.
    return not has_ties(claim)


@fault("rounding towards zero", rounds, truncates)
def truncation(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.TRUNC], claim, data)


@fault(
    "rounding towards minus infinity",
    rounds,
    lambda claim: claim.rounding is Rounding.FLOOR or (truncates(claim) and hides_negatives(claim)),
)
def rounding_down(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.FLOOR], claim, data)


@fault("rounding towards plus infinity", rounds, lambda claim: claim.rounding is Rounding.CEIL)
def rounding_up(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.CEIL], claim, data)


@fault(
    "rounding to nearest in a directed mode", lambda claim: rounds(claim) and rounding(claim) not in NEAREST
)
def rounding_mode_ignored(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.RINT], claim, data)


@fault(
    "a directed rounding of the magnitude, whatever the sign",
    lambda claim: rounds(claim) and claim.rounding in (Rounding.FLOOR, Rounding.CEIL),
    hides_negatives,
)
def sign_blind_rounding(claim: Claim, data: Data) -> Bits:
    positive = mode_of(claim).rule[:2]
    return _by_rule(Rule(*positive, *positive), claim, data)


@fault(
    "ties rounded away from zero",
    has_ties,
    lambda claim: claim.rounding is Rounding.ROUND or claim.operation is Operation.MUL_CAST,
)
def ties_away(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.ROUND], claim, data)


@fault("ties rounded to even", has_ties, lambda claim: claim.rounding is not Rounding.ROUND)
def ties_to_even(claim: Claim, data: Data) -> Bits:
    return _by_rule(RULES[Rounding.RINT], claim, data)


@fault("ties rounded towards zero", has_ties)
def ties_towards_zero(claim: Claim, data: Data) -> Bits:
    return _by_rule(Rule(UNDER_HALF, UNDER_HALF, UNDER_HALF, UNDER_HALF), claim, data)


@fault(
    "ties rounded upwards, as by floor(x + 0.5)",
    has_ties,
    lambda claim: claim.rounding is Rounding.ROUND and hides_negatives(claim),
)
def ties_upwards(claim: Claim, data: Data) -> Bits:
    return _by_rule(Rule(HALF_STEP, HALF_STEP, UNDER_HALF, UNDER_HALF), claim, data)


@fault("a lost sticky bit", rounds, _ignores_sticky)
def lost_sticky_bit(claim: Claim, data: Data) -> Bits:
    return _keeping(2, np.trunc, claim, data)


@fault(
    "a sticky bit that sees only 12 bits below the last place",
    lambda claim: rounds(claim) and (claim.source.bits >= 32 or claim.operation is Operation.FMA),
    # An int32 has at most 7 bits more than a float.
    lambda claim: _ignores_sticky(claim) or (claim.source is INT32 and claim.destination is FLOAT),
)
def short_sticky_bit(claim: Claim, data: Data) -> Bits:
    return _keeping(12, np.trunc, claim, data)


@fault("a double rounding, first to one bit more", rounds_to_nearest)
def double_rounding(claim: Claim, data: Data) -> Bits:
    return _keeping(1, np.rint, claim, data)


@fault(
    "a subnormal result rounded twice, first to full precision",
    lambda claim: rounds_subnormals(claim) and rounding(claim) in NEAREST,
    lambda claim: casts(claim) and precision(claim.source) <= precision(claim.destination),
)
def double_rounded_subnormal(claim: Claim, data: Data) -> Bits:
    to = floating(claim.destination)

    def rounded_early(values: Reals) -> Reals:
        early = _on_grid(values, np.rint, np.frexp(values)[1] - precision(to))
        return np.where(np.abs(values) < to.smallest_normal, early, values)

    return _spoilt_by(rounded_early, claim, data)


@fault(
    "a rounding carry that never reaches the exponent",
    lambda claim: rounds(claim) and is_binary(claim.destination),
    _never_carries,
)
def lost_carry(claim: Claim, data: Data) -> Bits:
    to = floating(claim.destination)
    places, top = to.fraction_bits, np.ldexp(1.0, np.frexp(to.largest)[1])

    def rounder(values: Reals) -> Bits:
        right = narrow(values, claim)
        cut = narrow(values, claim, replace(mode_of(claim), rule=RULES[Rounding.TRUNC]))
        carried = (right != cut) & (right >> places << places == right) & (cut >> places << places != cut)
        return np.where(carried & (np.abs(values) < top), cut >> places << places, right)

    return _rounded_by(rounder, claim, data)


@fault(
    "overflow judged before rounding",
    lambda claim: (
        rounds_to_nearest(claim)
        and is_binary(claim.destination)
        and claim.operation not in (Operation.DIV, Operation.SQRT)
        and (not casts(claim) or claim.source is FLOAT)
    ),
    lambda claim: claim.saturating,
)
def early_overflow(claim: Claim, data: Data) -> Bits:
    largest = floating(claim.destination).largest
    return _spoilt_by(lambda values: np.where(np.abs(values) > largest, values * np.inf, values), claim, data)


@fault("zero for every result below the smallest subnormal", rounds_subnormals, truncates)
def early_underflow(claim: Claim, data: Data) -> Bits:
    least = floating(claim.destination).smallest
    return _spoilt_by(lambda values: np.where(np.abs(values) < least, values * 0, values), claim, data)
